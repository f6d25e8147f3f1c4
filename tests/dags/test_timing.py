from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.dags.grid import grid_anchor
from bot.dags.model import Dag
from bot.dags.timing import (
    Probe,
    Timing,
    ZoneOrigin,
    establish,
    probe_spans,
    read_rule,
)
from bot.schedule import Interval, Timetable, parse_schedule, runs_in
from tests.support.snapshots import NOW, run, utc


def day_from(stamp):
    return Interval(utc(stamp), utc(stamp) + timedelta(days=1))


def timing(dag, scheduled=(), probe=None, **zones):
    origins = {
        "config": ZoneOrigin.CONFIG,
        "source": ZoneOrigin.SOURCE,
        "default": ZoneOrigin.SERVER,
    }
    zones["default"] = "UTC"
    candidates = [Timing(ZoneInfo(zone), origins[origin]) for origin, zone in zones.items()]
    history = [run(stamp, interval=day_from(stamp)) for stamp in scheduled]
    return establish(dag, candidates=candidates, timetable=None, history=history, probe=probe)


def probe_of(dag, zone):
    spans = probe_spans(read_rule(dag), NOW)
    schedule = parse_schedule(dag.schedule, Timetable.TRIGGER, ZoneInfo(zone))
    return Probe(spans, [tick.start for span in spans for tick in runs_in(schedule, span)])


@pytest.mark.parametrize("rule", ["0 0 * * *", "*/5 9-17 * * *", "0 6 * * 1", "0 0 27 6,12 *"])
@pytest.mark.parametrize("zone", ["Europe/London", "America/Denver", "Australia/Sydney"])
def test_dry_runs_overrule_a_zone_that_the_source_only_mentions(rule, zone):
    dag = Dag("d", rule)

    assert timing(dag, probe=probe_of(dag, zone), source="Asia/Tokyo").zone.key == zone


def test_a_probed_date_that_was_in_flight_does_not_lose_the_zone():
    dag = Dag("d", "@daily")
    whole = probe_of(dag, "Europe/Berlin")

    found = timing(dag, probe=Probe(whole.spans, whole.dates[1:]), source="Europe/Berlin")

    assert (found.zone.key, found.origin) == ("Europe/Berlin", ZoneOrigin.SOURCE)
    assert found.schedule


def test_without_a_dry_run_last_summers_runs_refute_a_zone_that_fits_the_winter():
    dag = Dag("d", "@daily", next_run=day_from("2026-01-10"))
    londons = ["2026-01-09", "2025-08-01T23:00"]

    assert timing(dag, londons).schedule is None
    assert timing(dag, londons, config="Europe/London").schedule.zone.key == "Europe/London"


def test_runs_of_an_older_schedule_refute_nothing():
    dag = Dag("d", "@daily", next_run=day_from("2026-01-10"))

    assert timing(dag, ["2026-01-09", "2026-01-08T06:17"]).schedule.zone.key == "UTC"


def test_an_hourly_timetables_own_zone_beats_a_start_date_at_midnight_elsewhere():
    dag = Dag("d", "@hourly", start_date=utc("2026-01-01"))

    found = timing(dag, probe=probe_of(dag, "Asia/Tokyo"), source="Asia/Tokyo")

    assert found.zone.key == "Asia/Tokyo"
    assert (found.doubt.code, found.doubt.facts) == ("zone_ambiguous", {"other": "UTC"})
    assert timing(dag, probe=probe_of(dag, "UTC")).doubt is None


def test_the_moment_of_unpausing_is_a_grid_only_for_a_range_that_reaches_it():
    start, live = utc("2026-01-01"), run("2026-03-01T10:23:11.5")
    manual = run("2026-02-01T05:00", run_type="manual")

    assert grid_anchor(start, [manual], [live], reach=utc("2026-02-20")) == start
    assert grid_anchor(start, [manual], [live], reach=utc("2026-03-20")) == live.logical_date
