"""Tells of equal failures together."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.remarks import Remark, remark


class Failure(NamedTuple):
    task: str
    # None where the log could not be read.
    exception: str | None
    zone: ZoneInfo


def grouped(failures: Iterable[tuple[Failure, datetime]]) -> list[Remark]:
    """The commonest first."""
    dates = defaultdict(list)
    for failure, date in failures:
        dates[failure].append(date)
    ranked = sorted(dates, key=lambda failure: -len(dates[failure]))
    return [remark("task_failed", **each._asdict(), dates=dates[each]) for each in ranked]
