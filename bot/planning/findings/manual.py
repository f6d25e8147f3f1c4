"""Findings about manual runs, which stand in where Airflow has no backfills, and differ."""

from bot.planning.findings.case import Case, Findings, dates_of


def outside_task_dates(case: Case) -> Findings:
    if case.is_native:
        return
    tasks, major = case.profile.tasks, case.profile.abilities.major
    start = max(filter(None, (task.start_date for task in tasks)), default=None)
    end = min(filter(None, (task.end_date for task in tasks)), default=None)
    dates = dates_of(step for step in case.plan.steps if step.is_whole)
    if early := [date for date in dates if start and date < start]:
        names = [task.id for task in tasks if task.start_date == start]
        yield case.block("before_task_start", dates=early, tasks=names, major=major)
    if late := [date for date in dates if end and date > end]:
        names = [task.id for task in tasks if task.end_date == end]
        yield case.block("after_task_end", dates=late, tasks=names, major=major)


def unlike_scheduled(case: Case) -> Findings:
    if case.is_native or all(step.state for step in case.plan.steps):
        return
    if guards := [task.id for task in case.profile.tasks if "LatestOnly" in task.operator]:
        yield case.warn("manual_passes_latest_only", guards=guards)
    if case.profile.waits_for_past:
        yield case.warn("manual_overlooks_past")


CHECKS = (outside_task_dates, unlike_scheduled)
