from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest

from bot.errors import UserError
from bot.parsing.window import Window, parse_window

BERLIN = ZoneInfo("Europe/Berlin")
at = datetime.fromisoformat


@pytest.mark.parametrize("text", ["22:00-06:00", "10PM to 6am", "22–6", "`2200 - 0600`"])
def test_spellings(text):
    assert parse_window(text) == Window(time(22), time(6))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nights", "cannot read"),
        ("22:00-06:00 UTC", "without a zone"),
        ("00:00-24:00", "same time"),
        ("22:00-25:00", "not a time of day"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_window(text)


@pytest.mark.parametrize(
    ("window", "now", "opens", "closes"),
    [
        ("22-6", "2026-01-10T12:00+01", "2026-01-10T22:00+01", "2026-01-11T06:00+01"),
        ("22-6", "2026-01-10T05:59+01", "2026-01-10T05:59+01", "2026-01-10T06:00+01"),
        ("22-6", "2026-01-10T06:00+01", "2026-01-10T22:00+01", "2026-01-11T06:00+01"),
        ("9-17", "2026-01-10T09:00+01", "2026-01-10T09:00+01", "2026-01-10T17:00+01"),
        # The clocks skip the opening, skip the whole window, and go back into it.
        ("2:30-4", "2026-03-29T00:00+01", "2026-03-29T03:00+02", "2026-03-29T04:00+02"),
        ("2-2:30", "2026-03-29T00:00+01", "2026-03-30T02:00+02", "2026-03-30T02:30+02"),
        ("1-2:30", "2026-10-25T02:45+02", "2026-10-25T02:00+01", "2026-10-25T02:30+01"),
    ],
)
def test_the_next_opening(window, now, opens, closes):
    window = parse_window(window)
    assert window.next_open(at(now), BERLIN) == at(opens)
    assert window.next_close(at(now), BERLIN) == at(closes)
    assert window.is_open(at(now), BERLIN) == (now == opens)
