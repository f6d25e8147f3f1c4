"""Runs drawn on a calendar. Marks differ in shape as well as colour."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, tzinfo
from enum import Enum

from bot.planning.plan import Plan
from bot.planning.step import Skip, Skipped, Step
from bot.requests.outcome import Outcome, Phase
from bot.requests.progress import Progress


class Mark(Enum):
    """A day with several runs shows the first of these that it has."""

    FAILED = "❌", "x", "failed"
    DOUBTFUL = "⚠️", "!", "doubtful"
    CANCELLED = "🚫", "c", "cancelled"
    MISSING = "⭕", "o", "missing"
    RERUN = "🔁", "r", "rerun"
    NEW = "🟦", "+", "new"
    IN_FLIGHT = "⏳", "~", "in flight"
    UNKNOWN = "❓", "?", "unknown"
    DID_NOTHING = "💤", "z", "did nothing"
    UNTOUCHED = "➖", "-", "untouched"
    SUCCEEDED = "✅", "=", "succeeded"

    def __init__(self, emoji: str, letter: str, label: str) -> None:
        self.emoji, self.letter, self.label = emoji, letter, label


Marks = Mapping[datetime, Mark]

SKIPS = {
    Skip.SUCCEEDED: Mark.SUCCEEDED,
    Skip.FAILED: Mark.FAILED,
    Skip.IN_FLIGHT: Mark.IN_FLIGHT,
    Skip.UNKNOWN: Mark.UNKNOWN,
}
PHASES = {
    Phase.SUCCEEDED: Mark.SUCCEEDED,
    Phase.DID_NOTHING: Mark.DID_NOTHING,
    Phase.FAILED: Mark.FAILED,
    Phase.CANCELLED: Mark.CANCELLED,
    Phase.WAITING: Mark.UNTOUCHED,
    Phase.DROPPED: Mark.UNTOUCHED,
}


def planned(plan: Plan) -> Marks:
    return {
        run.date: _planned(run, lambda s: Mark.NEW if s.is_missing else Mark.RERUN)
        for run in plan.runs
    }


def gaps(plan: Plan) -> Marks:
    return {
        run.date: _planned(run, lambda s: Mark.FAILED if s.mends_a_failure else Mark.MISSING)
        for run in plan.runs
    }


def results(progress: Progress) -> Marks:
    return {outcome.step.date: _result(outcome) for outcome in progress.outcomes}


def in_letters(marks: Marks, zone: tzinfo, most_months: int | None = None) -> list[str]:
    """A line for each month that has runs, with a letter for each day, and then the legend."""
    months: dict[str, list[str]] = {}
    for day, mark in sorted(by_day(marks, zone).items()):
        months.setdefault(f"{day:%Y-%m}", [" "] * 31)[day.day - 1] = mark.letter
    rows = [f"{month} {''.join(letters)}".rstrip() for month, letters in months.items()]
    if most_months and len(rows) > most_months:
        rows[most_months:] = [f"and {len(rows) - most_months:,} more months"]
    legend = "   ".join(f"`{mark.letter}` {n:,} {mark.label}" for mark, n in counts(marks))
    return ["        1        10        20        30", *rows, legend]


def _planned(run: Step | Skipped, mark: Callable[[Step], Mark]) -> Mark:
    return SKIPS.get(run.why, Mark.UNTOUCHED) if isinstance(run, Skipped) else mark(run)


def _result(outcome: Outcome) -> Mark:
    return Mark.DOUBTFUL if outcome.flaw else PHASES.get(outcome.phase, Mark.IN_FLIGHT)


def by_day(marks: Marks, zone: tzinfo) -> dict[date, Mark]:
    rank = {mark: place for place, mark in enumerate(Mark)}
    least_first = sorted(marks.items(), key=lambda item: -rank[item[1]])
    return {moment.astimezone(zone).date(): mark for moment, mark in least_first}


def counts(marks: Marks) -> Iterator[tuple[Mark, int]]:
    found = Counter(marks.values())
    return ((mark, found[mark]) for mark in Mark if mark in found)
