from zoneinfo import ZoneInfo

import pytest

from bot import wording
from bot.parsing.dates import parse_period
from tests.support.samples import NOW


@pytest.mark.parametrize(
    ("seconds", "said"),
    [(0, "1 s"), (89, "89 s"), (2400, "40 min"), (5400, "1.5 h"), (172_800, "2.0 days")],
)
def test_a_duration_takes_the_unit_that_suits_it(seconds, said):
    assert wording.duration(seconds) == said


@pytest.mark.parametrize(
    "text", ["2026-03-08", "2026-03-01 to 2026-03-08", "2026-03-01 06:00 to 2026-03-01 18:30"]
)
@pytest.mark.parametrize("zone", [*map(ZoneInfo, ["UTC", "America/New_York", "Asia/Kolkata"])])
def test_a_period_reads_as_it_was_typed(text, zone):
    assert wording.period(parse_period(text).resolve(zone, NOW), zone) == text


@pytest.mark.parametrize(
    ("items", "said"),
    [("", ""), ("a", "a"), ("abc", "a, b and c"), ("abcde", "a, b, c and 2 more")],
)
def test_a_long_listing_counts_the_rest(items, said):
    assert wording.listing(list(items), most=3) == said
