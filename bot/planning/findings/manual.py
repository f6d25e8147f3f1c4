"""Findings about manual runs, which stand in where no backfill can do the work, and differ."""

from bot.planning.findings.case import Case, Findings, dates_of


def cannot_be_held(case: Case) -> Findings:
    steps, abilities = [step for step in case.plan.steps if step.marks], case.profile.abilities
    if steps and not abilities.holds_runs:
        yield case.block("cannot_hold", dates=dates_of(steps), version=abilities.version)
    elif steps and (case.dag.partitioned or not all(step.interval for step in steps)):
        yield case.block("cannot_hold_timetable", dates=dates_of(steps))
    elif steps:
        yield case.note("held_runs", seconds=case.plan.target.pace.hold_seconds)


def outside_task_dates(case: Case) -> Findings:
    steps = [s for s in case.plan.steps if s.marks or (s.is_whole and not case.is_native)]
    wanted = {task for step in steps for task in step.tasks or case.plan.target.tasks}
    tasks = [task for task in case.profile.tasks if task.id in wanted]
    start = max(filter(None, (task.start_date for task in tasks)), default=None)
    end = min(filter(None, (task.end_date for task in tasks)), default=None)
    dates, major = dates_of(steps), case.profile.abilities.major
    if early := [date for date in dates if start and date < start]:
        names = [task.id for task in tasks if task.start_date == start]
        yield case.block("before_task_start", dates=early, tasks=names, major=major)
    if late := [date for date in dates if end and date > end]:
        names = [task.id for task in tasks if task.end_date == end]
        yield case.block("after_task_end", dates=late, tasks=names, major=major)


def unlike_scheduled(case: Case) -> Findings:
    if not any(s.state is None and (s.marks or not case.is_native) for s in case.plan.steps):
        return
    if guards := [task.id for task in case.profile.tasks if "LatestOnly" in task.operator]:
        yield case.warn("manual_passes_latest_only", guards=guards)
    if case.profile.waits_for_past:
        yield case.warn("manual_overlooks_past")


CHECKS = (cannot_be_held, outside_task_dates, unlike_scheduled)
