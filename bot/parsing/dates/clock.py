"""Times of day."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from bot.errors import UserError
from bot.schedule import instant_of, parse_zone

_NAMED = {"midnight": time(0), "noon": time(12)}
_TIME = re.compile(
    r"(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-]\d{1,2}(?::?[0-5]\d)?|[a-z]+/[a-z_/-]+)?"
)


def read_time(text: str) -> time | None:
    """Read lower-case `06:00`, `6:30 pm` or `06:00:00+09:00`; None if it is not a time."""
    if text in _NAMED:
        return _NAMED[text]
    found = _TIME.fullmatch(text)
    if not found or not (found["minute"] or found["half"]):
        return None
    hour = int(found["hour"])
    if found["half"] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    elif found["half"]:
        raise UserError(f"`{text}` mixes two clocks. Write it like `18:00` or `6pm`.")
    minute, second = int(found["minute"] or 0), int(found["second"] or 0)
    microsecond = int((found["fraction"] or "")[:6].ljust(6, "0"))
    try:
        return time(hour, minute, second, microsecond, _zone(found["zone"]))
    except ValueError as error:
        raise UserError(
            f"`{text}` is not a time of day. Times run from `00:00` to `23:59`, "
            "with an offset such as `+09:00` if you need one."
        ) from error


def _zone(text: str | None) -> tzinfo | None:
    if text is None:
        return None
    if "/" in text:
        return parse_zone(text)
    if found := re.search(r"([+-])(\d{1,2}?):?(\d\d)?$", text):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    return UTC


def instant_on(day: date, clock: time, zone: ZoneInfo) -> datetime:
    """That time on that day, read in `zone` unless the time has a zone or offset of its own."""
    wall, own = datetime.combine(day, clock), clock.tzinfo or zone
    return instant_of(wall, own) if isinstance(own, ZoneInfo) else wall.astimezone(UTC)


def start_of(day: date, zone: ZoneInfo) -> datetime:
    """The day's first instant, also where midnight is skipped or repeated."""
    return datetime.combine(day, time(), zone).astimezone(UTC)
