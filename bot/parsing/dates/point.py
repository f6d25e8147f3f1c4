"""One end of a range: whole days, a time on a day, or a time counted from now."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from bot.errors import UserError
from bot.parsing.dates.clock import instant_on, read_time, start_of
from bot.parsing.dates.days import DaySpec, read_days
from bot.schedule import Span, parse_duration

_LONGEST_TEXT = 200
_ANY_DAY = datetime(2026, 1, 1, tzinfo=UTC).date()


@dataclass(frozen=True)
class OnDays:
    days: DaySpec
    clock: time | None = None

    def resolve(self, zone: ZoneInfo, now: datetime) -> Span:
        days = self.days.on(now.astimezone(zone).date())
        if self.clock is not None:
            instant = instant_on(days.first, self.clock, zone)
            return Span(instant, instant)
        day_after = start_of(days.last + timedelta(days=1), zone)
        return Span(start_of(days.first, zone), day_after - timedelta.resolution)


@dataclass(frozen=True)
class FromNow:
    shift: timedelta = timedelta()

    def resolve(self, zone: ZoneInfo, now: datetime) -> Span:
        instant = now.astimezone(UTC) + self.shift
        return Span(instant, instant)


Point = OnDays | FromNow


def tidy(text: str) -> str:
    """Lower case with plain dashes and single spaces, less quotes and closing punctuation."""
    if len(text) > _LONGEST_TEXT:
        raise UserError(f"A date or range can have at most {_LONGEST_TEXT} characters.")
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub(r"[`'\"“”‘’„\u200b\ufeff]", "", re.sub(r"[\u2010-\u2015\u2212]", "-", text))
    return re.sub(r"\bthe ", "", " ".join(text.split())).rstrip(".,;?! ")


def read_point(text: str) -> Point | None:
    """Read tidied text. None if it does not look like a date."""
    if text == "now":
        return FromNow()
    if days := read_days(text):
        return OnDays(days)
    if text.endswith(" ago") and (shift := parse_duration(text.removesuffix(" ago"))):
        return FromNow(-shift)
    # ISO 8601's compact times, as in Airflow's `ts_nodash`.
    text = re.sub(r"(?<=\dt)(\d\d)(\d\d)(\d\d)?(?![\d:])", _with_colons, text)
    for gap in re.finditer(r",? (?:at )?|(?<=\d)[t_](?=\d)", text):
        clock = read_time(text[gap.end() :])
        if clock is not None and (days := read_days(text[: gap.start()])):
            sample = days.on(_ANY_DAY)
            return OnDays(days, clock) if sample.first == sample.last else None
    return None


def _with_colons(found: re.Match[str]) -> str:
    return ":".join(filter(None, found.groups()))
