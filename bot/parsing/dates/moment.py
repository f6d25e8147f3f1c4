"""A time to start at."""

import re
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from bot.errors import UserError
from bot.parsing.dates.clock import instant_on, read_time
from bot.parsing.dates.days import WEEKDAYS
from bot.parsing.dates.point import FromNow, Point, read_point, tidy
from bot.schedule import parse_duration


@dataclass(frozen=True)
class Upcoming:
    """The next time the clock shows this, on any day or on one weekday."""

    clock: time
    weekday: int | None = None

    def after(self, zone: ZoneInfo, now: datetime) -> datetime:
        today = now.astimezone(self.clock.tzinfo or zone).date()
        days = (today + timedelta(days=n) for n in range(8))
        fitting = (day for day in days if self.weekday in (None, day.weekday()))
        return next(at for day in fitting if (at := instant_on(day, self.clock, zone)) >= now)


@dataclass(frozen=True)
class Moment:
    when: Point | Upcoming
    text: str = field(compare=False)

    def __str__(self) -> str:
        return self.text

    def resolve(self, zone: ZoneInfo, now: datetime) -> datetime:
        """The instant meant, which may be past. A bare date is the start of that day."""
        if isinstance(self.when, Upcoming):
            return self.when.after(zone, now)
        return self.when.resolve(zone, now).first


def parse_moment(text: str) -> Moment:
    """Read `22:00`, `tomorrow 02:00`, `saturday 6am`, `in 2h` or a date and time."""
    when = _read_moment(re.sub(r"^(?:at|on) ", "", tidy(text)))
    if when is None:
        raise UserError(
            f"I cannot read `{text.strip()}` as a time. Write it like `22:00`, `tomorrow 02:00`, "
            "`in 2h` or `2026-03-01 22:00`."
        )
    return Moment(when, text.strip())


def _read_moment(text: str) -> Point | Upcoming | None:
    text = re.sub(r"^(.+) (today|tomorrow|tonight)$", r"\2 \1", text)
    if (clock := read_time(re.sub(r"^tonight (?:at )?", "", text))) is not None:
        return Upcoming(clock)
    day, _, rest = text.partition(" ")
    if day in WEEKDAYS and (clock := read_time(rest.removeprefix("at ") or "0:00")) is not None:
        return Upcoming(clock, WEEKDAYS[day])
    if (
        wait := parse_duration(re.sub(r"^(?:in |\+)", "", re.sub(r"\ban? ", "1 ", text)))
    ) is not None:
        return FromNow(wait)
    # `2130` is more likely half past nine than a year.
    return None if re.fullmatch(r"\d{4}", text) else read_point(text)
