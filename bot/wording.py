"""Counts, dates and durations in plain words, the same in findings, cards and the audit log."""

from collections.abc import Iterable, Sequence
from datetime import datetime, time, timedelta, tzinfo

from bot.schedule import Span

MOST_NAMED = 6


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} min"
    if seconds < 48 * 3600:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 86400:.1f} days"


def moment(instant: datetime, zone: tzinfo) -> str:
    """The local date, with the time of day unless it is midnight."""
    local = instant.astimezone(zone)
    if local.time() == time.min:
        return local.date().isoformat()
    return f"{local:%Y-%m-%d %H:%M}"


def period(span: Span, zone: tzinfo) -> str:
    last = span.last.astimezone(zone)
    whole_day = (span.last + timedelta(microseconds=1)).astimezone(zone).date() != last.date()
    first, end = moment(span.first, zone), f"{last:%Y-%m-%d}" if whole_day else moment(last, zone)
    return first if first == end else f"{first} to {end}"


def listing(items: Sequence[str], most: int = MOST_NAMED) -> str:
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def names(items: Iterable[str], most: int = MOST_NAMED) -> str:
    return listing([f"`{item}`" for item in items], most)


def dates(instants: Iterable[datetime], zone: tzinfo, most: int = MOST_NAMED) -> str:
    return listing([moment(instant, zone) for instant in sorted(instants)], most)
