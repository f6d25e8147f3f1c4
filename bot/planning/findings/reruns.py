"""Findings about running again: which tasks would, and on which version of the code."""

from dataclasses import replace

from bot.planning.findings.case import Case, Findings, dates_of
from bot.planning.step import Skip


def successes(case: Case) -> Findings:
    if repeating := [step for step in case.plan.steps if step.repeats_successes]:
        tasks = {task for step in repeating for task in step.repeats or ()}
        if any(step.repeats_all for step in repeating):
            tasks.update(case.plan.target.tasks)
        yield case.warn("repeats_successes", tasks=sorted(tasks), dates=dates_of(repeating))


def code_version(case: Case) -> Findings:
    dag, abilities, wanted = case.dag, case.profile.abilities, case.options.latest_version
    if not (reruns := case.reruns):
        return
    if not dag.bundle_version:
        report = case.warn if wanted is False else case.note
        yield report("only_current_code", version=dag.version)
        return
    facts = {
        "current": dag.bundle_version,
        "old": sorted({run.bundle_version or "unknown" for _, run in reruns}),
        "airflow": abilities.version,
    }
    # Where there is no choice, a backfill keeps each run's code, and a clear moves to the newest.
    for is_whole in {step.is_whole for step, _ in reruns}:
        can_choose = abilities.backfills_choose_code if is_whole else abilities.clears_choose_code
        if can_choose and case.plan.scope.runs_latest_code:
            yield case.note("latest_code", replace(case.options, latest_version=False), **facts)
        elif can_choose:
            yield case.warn("old_code", replace(case.options, latest_version=True), **facts)
        elif is_whole:
            yield (case.block if wanted else case.warn)("only_old_code", **facts)
        else:
            yield (case.block if wanted is False else case.note)("only_latest_code", **facts)


def stranded(case: Case) -> Findings:
    snapshot, native = case.snapshot, case.profile.abilities.native_backfills
    cleared = [(step, run) for step, run in case.reruns if not (step.is_whole and native)]
    if doomed := dates_of(step for step, run in cleared if snapshot.is_stranded(run)):
        yield case.block("would_be_stranded", dates=doomed, native=native)
    busy = case.skipped(Skip.IN_FLIGHT)
    if stuck := dates_of(run for run in busy if snapshot.is_stranded(snapshot.existing[run.key])):
        yield case.warn("stranded", dates=stuck, native=native)


CHECKS = (successes, code_version)
