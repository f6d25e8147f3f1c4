"""Findings about which dates the range comes to."""

from collections import Counter
from dataclasses import replace

from bot.parsing.intent import Reprocess
from bot.planning.estimate import earliest_start
from bot.planning.findings.case import Case, Findings, dates_of
from bot.planning.plan import Finding, Level
from bot.planning.step import Skip
from bot.schedule import Span, runs_in


def nothing_to_do(case: Case) -> Findings:
    if case.plan.steps or (case.follows_schedule and not case.dag.backfillable):
        return
    reasons = Counter(run.why for run in case.plan.advice.skipped)
    if not reasons:
        yield case.block("empty_range", clear=case.plan.scope.clear is not None)
    elif case.follows_schedule and case.skipped(Skip.FAILED, Skip.SUCCEEDED):
        mode = Reprocess.FAILED if case.skipped(Skip.FAILED) else Reprocess.COMPLETED
        remedy = replace(case.options, reprocess=mode)
        yield case.block("nothing_to_do", remedy, skips=reasons, mode=mode)
    else:
        yield case.block("nothing_to_do", skips=reasons, mode="")


def skipped(case: Case) -> Findings:
    if not_due := case.skipped(Skip.NOT_DUE):
        yield case.warn("not_due", dates=dates_of(not_due))
    if case.plan.steps and (failed := case.skipped(Skip.FAILED)):
        remedy = replace(case.options, reprocess=Reprocess.FAILED)
        yield case.note("stays_failed", remedy, dates=dates_of(failed))


def narrowed_clear(case: Case) -> Findings:
    plan, clear, zone = case.plan, case.plan.scope.clear, case.plan.target.zone
    if not (clear and plan.steps) or plan.scope.only is not None:
        return
    asked, found = plan.scope.span, Span.covering(dates_of(plan.runs))
    starts_late = found.first.astimezone(zone).date() > asked.first.astimezone(zone).date()
    ends_early = found.last.astimezone(zone).date() < asked.last.astimezone(zone).date()
    if (starts_late and not clear.past) or (ends_early and not clear.future):
        yield case.warn("clear_narrowed", span=found)


def older_than_history(case: Case) -> Findings:
    missing, oldest = [s for s in case.plan.steps if s.state is None], case.surroundings.oldest
    if purged := [step for step in missing if not step.is_new]:
        yield case.warn("purged_runs", dates=dates_of(purged))
    if oldest and (old := [step for step in missing if step.is_new and step.date < oldest.date]):
        yield case.note("older_than_history", dates=dates_of(old), oldest=oldest.date)


def outside_dag_dates(case: Case) -> Findings:
    if not case.is_native:
        return
    start, end = case.profile.start_date, case.profile.end_date
    dates = dates_of(step for step in case.plan.steps if step.is_whole)
    if early := [date for date in dates if start and date < start]:
        yield case.warn("before_start_date", dates=early)
    if late := [date for date in dates if end and date > end]:
        yield case.warn("after_end_date", dates=late)


def skipped_by_catchup(case: Case) -> Findings:
    forecast = case.snapshot.forecast
    if not (forecast and case.dag.catchup and case.is_native):
        return
    covered = set(dates_of(case.plan.steps))
    newest = max(covered)
    if lost := [r.start for r in forecast.runs if r.start < newest and r.start not in covered]:
        yield case.warn("catchup_skips", dates=lost)


def pasted(case: Case) -> Findings:
    scope, schedule = case.plan.scope, case.profile.timing.schedule
    yield from (Finding(Level.NOTE, note) for note in scope.notes)
    if (theirs := scope.pasted_span) is None:
        return
    ours = set(dates_of(case.plan.runs))
    differing = {date for date in ours if date not in theirs}
    if schedule and case.profile.is_calculable and not scope.clear:
        differing = ours ^ {run.start for run in runs_in(schedule, theirs)}
    if differing:
        yield case.warn("pasted_differs", dates=sorted(differing), theirs=case.dag.server_zone)


def never_open(case: Case) -> Findings:
    if earliest_start(case.plan, case.plan.target, case.snapshot.now) is None:
        yield case.block(
            "windows_never_open", windows=list(map(str, case.plan.target.pace.windows))
        )


CHECKS = (
    *(nothing_to_do, never_open, skipped, narrowed_clear, older_than_history),
    *(outside_dag_dates, skipped_by_catchup, pasted),
)
