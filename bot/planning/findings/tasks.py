"""Findings about which tasks would run, and which would not."""

import re
from dataclasses import replace

from bot.planning.findings.case import Case, Findings, dates_of

# In an operator's name or a task's id, these suggest that running twice would tell people twice.
TELLS_PEOPLE = re.compile(
    r"mail|smtp|sendgrid|slack|pager|opsgenie|telegram|discord|teams|twilio|snspublish|notify", re.I
)


def left_out(case: Case) -> Findings:
    choice, graph = case.snapshot.choice, case.profile.graph
    new = [step for step in case.plan.steps if step.marks]
    wanted = graph.needed_for(choice.named) if choice.named else set(graph.tasks)
    unrun = {task for step in new for task in wanted - {*(step.tasks or ())}}
    if also := unrun - choice.skipped - choice.never_rerun:
        yield case.warn("also_skipped", tasks=sorted(also), dates=dates_of(new))
    unstoppable = {
        step.date: choice.kept_in(case.snapshot.instances_of(run)) & {*(step.tasks or ())}
        for step, run in case.reruns
    }
    if tasks := set().union(*unstoppable.values()):
        dates = [date for date, found in unstoppable.items() if found]
        yield case.block("cannot_leave_out", tasks=sorted(tasks), dates=dates)


def never_rerun(case: Case) -> Findings:
    never_rerun, kept = case.snapshot.choice.never_rerun, set(case.snapshot.spared)
    if any(step.marks and not step.is_new for step in case.plan.steps):
        kept |= never_rerun
    if kept & never_rerun:
        yield case.warn("never_rerun", tasks=sorted(kept & never_rerun))


def joining(case: Case) -> Findings:
    named = case.snapshot.choice.named
    if steps := [step for step in case.plan.steps if set(step.joining) - named]:
        tasks = sorted({task for step in steps for task in step.joining} - named)
        yield case.warn("other_tasks_start", tasks=tasks, dates=dates_of(steps))


def behind_failures(case: Case) -> Findings:
    graph, steps, held, causes, idle = case.profile.graph, [], set[str](), set[str](), 0
    for step, run in case.reruns:
        tasks = set(step.tasks or graph.tasks)
        others = [each for each in case.snapshot.instances_of(run) if each.task_id not in tasks]
        failed = {each.task_id for each in others if each.failed}
        left_out = {each.task_id for each in others} & case.snapshot.undone_in(run) - failed
        if stuck := graph.held_back_by(failed, tasks) | (graph.skipped_with(left_out) & tasks):
            steps.append(step)
            held |= stuck
            causes |= graph.ancestors(stuck) & (failed | left_out)
            idle += stuck == tasks
    if steps:
        named, skipped = case.snapshot.choice.named, case.snapshot.choice.skipped
        can_add = named and causes.isdisjoint(skipped)
        remedy = (
            replace(case.options, tasks=tuple(sorted(named | causes)), pattern=None)
            if can_add
            else None
        )
        report = case.block if idle == len(case.plan.steps) else case.warn
        facts = {"tasks": sorted(held), "upstream": sorted(causes), "dates": dates_of(steps)}
        yield report("upstream_has_failed", remedy, **facts)


def side_effects(case: Case) -> Findings:
    graph, steps = case.profile.graph, case.plan.steps
    repeated = {task for step in steps for task in step.repeats or ()}
    if any(step.repeats_all for step in steps):
        repeated.update(graph.tasks)
    asked_for = case.snapshot.choice.named
    tasks = (graph.tasks[name] for name in sorted(repeated - asked_for) if name in graph.tasks)
    if telling := [task.id for task in tasks if TELLS_PEOPLE.search(f"{task.operator} {task.id}")]:
        remedy = replace(case.options, skip_tasks=(*case.options.skip_tasks, *telling))
        yield case.warn("repeats_side_effects", remedy, tasks=telling, flag=",".join(telling))


CHECKS = (left_out, joining, behind_failures, side_effects)
