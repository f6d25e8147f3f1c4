"""Findings about the zone, the clock and the grid that the runs fall on."""

from datetime import UTC, timedelta

from bot.planning.findings.case import Case, Findings
from bot.planning.planner import calculate, disagreement
from bot.schedule import Span, clock_changes

# A run at a time that the clocks skip or repeat lies this close to the change.
NEAR = timedelta(hours=1)


def doubtful_zone(case: Case) -> Findings:
    if doubt := case.profile.timing.doubt:
        yield case.warn(doubt.code, **doubt.facts)


def unconfirmed(case: Case) -> Findings:
    if not (case.follows_schedule and case.dag.backfillable):
        return
    if not case.profile.is_calculable:
        knows_zone = case.profile.timing.schedule is not None
        yield case.note("not_calculable", partitioned=case.dag.partitioned, knows_zone=knows_zone)
    elif differing := disagreement(calculate(case.plan.scope, case.snapshot), case.snapshot):
        yield case.warn("dry_run_disagrees", dates=sorted(differing))
    if not case.snapshot.addressable:
        yield case.block("unaddressable")


def clock_change(case: Case) -> Findings:
    steps, zone = case.plan.steps, case.plan.target.zone
    if not (case.follows_schedule and steps):
        return
    end = steps[-1].interval.end if steps[-1].interval else steps[-1].date
    if changes := clock_changes(zone, Span(steps[0].date - NEAR, end + NEAR)):
        yield case.warn("clock_change", days=[change.astimezone(zone).date() for change in changes])


def off_grid(case: Case) -> Findings:
    schedule, runs = case.profile.timing.schedule, case.plan.runs
    if not (case.follows_schedule and case.plan.steps):
        return
    is_fixed = schedule is not None and isinstance(schedule.rule, timedelta)
    if is_fixed and runs[0].date != case.plan.scope.span.first:
        yield case.note("own_grid", first=runs[0].date)
    planned = {run.key for run in runs}
    # Any DAG can have manual runs at odd times. Only a fixed interval's may be a grid of their own.
    strays = [
        run.logical_date
        for key, run in case.snapshot.existing.items()
        if key not in planned and run.logical_date and (is_fixed or run.automated)
    ]
    if strays:
        yield case.warn("runs_off_schedule", dates=strays)


def ds_differs(case: Case) -> Findings:
    for step in () if case.dag.partitioned else case.plan.steps:
        local = step.date.astimezone(case.plan.target.zone)
        if step.ds and local.date() != step.date.astimezone(UTC).date():
            yield case.note("ds_in_utc", date=step.date, ds=step.ds)
            return


CHECKS = (doubtful_zone, unconfirmed, clock_change, off_grid, ds_differs)
