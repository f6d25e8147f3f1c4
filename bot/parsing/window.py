"""The hours of the day in which work may start."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from bot.errors import UserError
from bot.parsing.dates import read_time
from bot.schedule import Span, clock_changes

# A clock change can skip one day's opening altogether, and a zone has been known to skip a day.
_DAYS_AHEAD = 4


@dataclass(frozen=True)
class Window:
    """Open whenever the wall clock reads from `opens` up to, but not including, `closes`."""

    opens: time
    closes: time

    def __str__(self) -> str:
        return f"{self.opens:%H:%M}-{self.closes:%H:%M}"

    def is_open(self, moment: datetime, zone: ZoneInfo) -> bool:
        clock = moment.astimezone(zone).time()
        if self.opens < self.closes:
            return self.opens <= clock < self.closes
        return clock >= self.opens or clock < self.closes

    def next_open(self, moment: datetime, zone: ZoneInfo) -> datetime:
        """The first instant from `moment` on at which it is open: `moment` itself, if it is."""
        return self._first(moment, zone, is_open=True)

    def next_close(self, moment: datetime, zone: ZoneInfo) -> datetime:
        """The end of the present opening or, if it is closed, of the next."""
        return self._first(self.next_open(moment, zone), zone, is_open=False)

    def _first(self, moment: datetime, zone: ZoneInfo, *, is_open: bool) -> datetime:
        moment, today = moment.astimezone(UTC), moment.astimezone(zone).date()
        edge = self.opens if is_open else self.closes
        edges = [
            datetime.combine(today + timedelta(days=n), edge.replace(fold=fold), zone)
            for n in range(-1, _DAYS_AHEAD)
            for fold in (0, 1)
        ]
        ahead = Span(moment, moment + timedelta(days=_DAYS_AHEAD))
        turns = [moment, *(edge.astimezone(UTC) for edge in edges), *clock_changes(zone, ahead)]
        return min(turn for turn in turns if turn >= moment and self.is_open(turn, zone) == is_open)


def parse_window(text: str) -> Window:
    """Read `22:00-06:00`, `10pm to 6am` or `22-6`."""
    words = " ".join(text.lower().split()).strip("`'\"“”‘’")[:100]
    ends = [_edge(end) for end in re.split(r" ?(?:[-\u2010-\u2015]|\.\.|to|until) ?", words)]
    if len(ends) != 2 or ends[0] is None or ends[1] is None:
        raise UserError(
            f"I cannot read `{words}` as a window. Give two times of day without a zone, "
            "such as `22:00-06:00`."
        )
    if ends[0] == ends[1]:
        raise UserError(
            f"The window `{words}` opens and closes at the same time. "
            "Give two different times, or no window to run at any hour."
        )
    return Window(ends[0], ends[1])


def _edge(text: str) -> time | None:
    if found := re.fullmatch(r"(\d{1,2})(\d\d)?", text):
        text = f"{found[1]}:{found[2] or '00'}"
    clock = read_time("00:00" if text == "24:00" else text)
    return None if clock is None or clock.tzinfo or clock.second or clock.microsecond else clock
