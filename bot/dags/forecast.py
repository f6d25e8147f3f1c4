"""What the scheduler would do with a DAG if it were unpaused now."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from bot.dags.model import Dag, Run
from bot.schedule import Interval, Schedule, count_due, interval_of, runs_due

MOST_LISTED = 20_000


@dataclass(frozen=True)
class Forecast:
    dag: Dag
    zone: ZoneInfo
    # None where the timetable cannot be calculated.
    count: int | None
    # The oldest of them, if there are very many.
    runs: tuple[Interval, ...] = ()
    # Runs that exist already, and would go on.
    waiting: int = 0


def forecast(
    dag: Dag,
    zone: ZoneInfo,
    schedule: Schedule | None,
    recent: Sequence[Run],
    now: datetime,
) -> Forecast:
    """`recent` goes back, newest first, to the last automated run, from which catchup goes on."""
    if not dag.schedule:
        return Forecast(dag, zone, 0)
    if schedule is None:
        return Forecast(dag, zone, None)
    last = next((run for run in recent if run.automated), None)
    terms: dict[str, Any] = {
        "start_date": dag.start_date or (dag.next_run.start if dag.next_run else now),
        "now": now,
        "catchup": dag.catchup,
        "last": interval_of(schedule, last.logical_date) if last and last.logical_date else None,
        "end_date": dag.end_date,
    }
    due = list(islice(runs_due(schedule, **terms), MOST_LISTED))
    # The scheduler steps over a date that already has a manual run.
    taken = {run.logical_date for run in recent}
    runs = tuple(run for run in due if run.start not in taken)
    return Forecast(dag, zone, count_due(schedule, **terms) - (len(due) - len(runs)), runs)
