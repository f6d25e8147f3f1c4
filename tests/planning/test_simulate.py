from datetime import UTC, datetime

import pytest

from bot.errors import UserError
from bot.planning.simulate import parse_scenario, simulate
from bot.views.text.schedule_text import label, summary

NOW = datetime(2026, 4, 5, 12, tzinfo=UTC)


def outcomes(text):
    return simulate(parse_scenario(text, NOW))


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("--now 04:10 --catchup", 4),
        ("--now 13:27 —catchup=True", 13),
        ("--now 2026-03-01 13:27 --no-catchup", 1),
        ("--now 13:27 catchup=False", 1),
        ("--catchup --end-date 2026-03-01T05:00", 6),
    ],
)
def test_hourly_data_intervals(options, count):
    (outcome,) = outcomes(f"0 * * * * --start-date 2026-03-01 --timetable interval {options}")
    assert outcome.count == len(outcome.runs) == count


def test_both_versions_are_shown_where_their_defaults_differ():
    three, two = outcomes("@daily --start-date 2026-04-01")
    assert label(three) == "Airflow 3: trigger timetable, catchup off"
    assert label(two) == "Airflow 2: data intervals, catchup on"
    assert [run.start.day for run in three.runs] == [5]
    assert summary(two) == (
        "4 runs at once if unpaused at 2026-04-05 12:00 (UTC), "
        "with logical dates from 2026-04-01 to 2026-04-04."
    )
    assert [o.count for o in outcomes("@daily --start-date 2026-04-01 --catchup")] == [5, 4]


@pytest.mark.parametrize(
    "text",
    [
        "0 0 * * * 2026-03-01 2026-03-03",
        "“0 0 * * *” 1 Mar 2026 to 3 Mar 2026",
        "@daily --from 2026-03-01 --to 2026-03-03",
        "--schedule `0 0 * * *` --from 2026-03-01..2026-03-03",
        "1 day 2026-03-01 2026-03-03",
    ],
)
def test_a_range_is_whole_days_in_the_zone(text):
    (outcome,) = outcomes(f"{text} --timezone asia/tokyo --timetable TRIGGER")
    assert (outcome.count, outcome.catchup) == (3, None)
    assert outcome.runs[0].start == datetime(2026, 2, 28, 15, tzinfo=UTC)


def test_a_huge_result_is_counted_and_only_its_start_is_listed():
    (outcome,) = outcomes("* * * * * 2020 2029 --timetable trigger")
    assert (outcome.count, len(outcome.runs)) == (5_260_320, 10_000)
    assert summary(outcome).endswith("with logical dates from 2020-01-01.")


def test_a_start_date_in_the_future_runs_nothing():
    assert all(summary(o).startswith("No runs") for o in outcomes("@daily --start-date 2027-01-01"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Give a schedule"),
        ("@daily", "Give a schedule"),
        ("@daily --to 2026-03-01", "Give a schedule"),
        ("@daily 2026-03 --now 2026-04-01", "A range goes without"),
        ("@daily 2026-03 --start-date 2026-01-01", "A range goes without"),
        ("@dayly 2026-03", "`@dayly` is not a schedule"),
        ("0 0 30 2 * 2026", "never fires"),
        ("0 25 * * * 2026", "out of range"),
        ("@daily 03/04/2026", "ambiguous"),
        ("@daily 2026 --timetable cron", "`trigger`"),
        ("@daily 2026 --timezone Tokio", "Asia/Tokyo"),
        ("@daily --start-date 2026 --catchup --no-catchup", "contradict"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(UserError, match=cause):
        outcomes(text)
