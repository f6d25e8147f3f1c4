"""Keeps a fixed-interval DAG on its own grid, where Airflow would count from the first date."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.dags.model import Run
from bot.schedule import Schedule, Span


def grid_anchor(
    start_date: datetime | None, before: Sequence[Run], after: Sequence[Run], reach: datetime
) -> datetime | None:
    """An instant on the grid, from the runs around the start of a range, nearest first.

    `reach` is one interval past the end of the range.
    """
    for run in (*before, *after):
        if run.automated and (date := run.logical_date):
            # With catchup off, a trigger timetable starts at the very microsecond of unpausing.
            # Later runs follow on from that, but it is no grid for a range that ends before.
            is_chance = run.run_type == "scheduled" and date.microsecond
            if date <= reach or not is_chance:
                return date
    return start_date


def on_grid(span: Span, schedule: Schedule | None, anchor: datetime | None) -> Span:
    """The range as Airflow must be given it."""
    if schedule is None or anchor is None or not isinstance(schedule.rule, timedelta):
        return span
    return Span(span.first + (anchor - span.first) % schedule.rule, span.last)
