"""The findings that are dear to set up on a real Airflow. The rest are in tests/e2e."""

from dataclasses import replace
from datetime import timedelta

import pytest

from bot.dags.model import Backfill, Task, TaskInstance
from bot.planning.snapshot import Surroundings
from bot.schedule import Interval, Span
from tests.support.snapshots import AIRFLOW_2, AIRFLOW_3, NOW, plan, profile, run, said, utc

MARCH = "2026-03-01 2026-03-04"
RERUN = f"{MARCH} --reprocess-behavior failed"
FAILED = run("2026-03-02", "failed", bundle_version="0ld")
AIRFLOW_3_0 = replace(
    AIRFLOW_3, version="3.0.6", backfills_choose_code=False, clears_choose_code=False
)
CLEARED = {"instances": {FAILED.id: [TaskInstance("t", "failed")]}, "reach": {FAILED.id: {"t"}}}
CHAINED = profile(tasks=(Task("t", depends_on_past=True),))


@pytest.mark.parametrize(
    ("abilities", "option", "level", "text"),
    [
        (AIRFLOW_3, "", "note", "Reruns use the DAG's current code (`n3w`)"),
        (AIRFLOW_3, "--no-run-on-latest-version", "warn", "each run had (`0ld`)"),
        (AIRFLOW_3_0, "", "warn", "3.0.6 reruns the code that each run had (`0ld`)"),
        (AIRFLOW_3_0, "--run-on-latest-version", "block", "upgrade to 3.1"),
    ],
)
def test_a_rerun_from_a_versioned_bundle_says_which_code_runs(abilities, option, level, text):
    dag = profile(abilities=abilities, bundle_version="n3w", version=5)

    assert text in said(plan(f"{RERUN} {option}", dag, [FAILED]), level)


def test_asking_for_old_code_that_is_not_kept_is_a_warning():
    made = plan(f"{RERUN} --no-run-on-latest-version", profile(), [FAILED])

    assert "keeps no older copy" in said(made, "warn")


@pytest.mark.parametrize(
    ("words", "left_out", "dag", "text"),
    [
        (MARCH, "2026-03-02", profile(), "would stay failed"),
        (MARCH, "2026-03-02", CHAINED, "also reruns"),
        ("2026-03-02", "2026-03-02", profile(), "--reprocess-behavior"),
        ("2026-06-13 2026-06-15", "2026-06-15", profile(), "not finished yet"),
        ("2026-03-07 2026-03-12", "2026-03-07..2026-03-09", profile(zone="US/Eastern"), "Clocks"),
    ],
)
def test_nothing_is_advised_about_dates_that_were_left_out(words, left_out, dag, text):
    assert text in said(plan(words, dag, [FAILED]))
    assert text not in said(plan(f"{words} --except {left_out}", dag, [FAILED]))


def test_depends_on_past_names_only_the_failures_that_a_new_run_would_follow():
    before = Surroundings(previous=run("2026-02-28", "failed"))

    assert "not rerun (2026-02-28)" in said(plan(RERUN, CHAINED, [], before))
    assert "not rerun" not in said(plan(RERUN, CHAINED, [run("2026-03-01"), FAILED], before))
    assert "not rerun (2026-03-02)" in said(plan(f"{RERUN} --except 2026-03-02", CHAINED, [FAILED]))


@pytest.mark.parametrize("rule", ["*/20 * * * *", "20m"])
def test_live_runs_are_counted_only_while_the_scheduler_makes_them(rule):
    def warnings(**fields):
        return said(plan("2026-03-01", profile(rule, **fields)), "warn")

    due = Interval(NOW, NOW + timedelta(minutes=20))
    assert "3 live runs active or due" in warnings(next_run=due)
    assert "live run" not in warnings(next_run=Interval(*(end + timedelta(9) for end in due)))
    assert "live run" not in warnings(end_date=utc("2026-04-01"))


def test_runs_of_an_older_schedule_in_the_range_are_a_warning_and_manual_ones_are_not():
    older, manual = run("2026-03-01T06:00"), run("2026-03-02T09:41", run_type="manual")

    warnings = said(plan(MARCH, profile(), [older, manual]), "warn")

    assert "1 run off the schedule that these follow (2026-03-01 06:00)" in warnings


def test_a_run_under_a_backfill_that_will_never_start_it_is_named():
    stuck = run("2026-03-02", "queued", run_type="backfill", attempt=NOW)
    span = Span(utc("2026-03-01"), utc("2026-03-04"))
    cancelled = Backfill(1, span, "none", 1, {}, True, NOW - timedelta(1), completed=True)
    by_cli = replace(FAILED, run_type="backfill")

    assert "queued for good" in said(plan(MARCH, profile(), [stuck], backfills=(cancelled,)))
    assert "queued for good" in said(plan(RERUN, profile(abilities=AIRFLOW_2), [by_cli]), "block")


def test_partitions_that_cannot_be_followed_or_would_lose_their_conf():
    with_conf, listed = replace(FAILED, conf={"a": 1}), {FAILED.logical_date: "key"}
    blind = profile(partitioned=True, abilities=replace(AIRFLOW_3, tracks_partitions=False))

    made = plan(RERUN, profile(partitioned=True), [with_conf], listed=listed)

    assert "without the conf they had" in said(made, "warn")
    assert "which partitions have run" in said(plan(MARCH, blind, listed=listed), "block")


@pytest.mark.parametrize(
    ("abilities", "option", "level", "text"),
    [
        (AIRFLOW_3, "", "warn", "the code that each run had (`0ld`)"),
        (AIRFLOW_3, "--run-on-latest-version", "note", "current code (`n3w`)"),
        (AIRFLOW_3_0, "", "note", "3.0.6 moves a cleared run to the DAG's current code (`n3w`)"),
        (AIRFLOW_3_0, "--no-run-on-latest-version", "block", "upgrade to 3.1"),
    ],
)
def test_a_clear_from_a_versioned_bundle_says_which_code_runs(abilities, option, level, text):
    dag = profile(abilities=abilities, bundle_version="n3w")
    made = plan(
        f"airflow tasks clear d -s 2026-03-01 -e 2026-03-04 {option}", dag, [FAILED], **CLEARED
    )

    assert text in said(made, level)


def test_a_pasted_time_is_in_airflows_zone_and_a_typed_one_in_the_dags():
    dag, times = profile("@hourly", "Europe/Berlin"), ("2026-03-29T00:00:00", "2026-03-29T05:00:00")
    pasted = plan(
        "airflow backfill create --dag-id d --from-date {} --to-date {}".format(*times), dag
    )

    assert [step.date for step in pasted.steps] == [utc(f"2026-03-29T0{n}") for n in range(6)]
    assert plan(" ".join(times), dag).steps[0].date == utc("2026-03-28T23")


def test_an_open_ended_pasted_clear_differs_from_airflows_in_nothing():
    made = plan("airflow tasks clear d -s 2026-03-01", profile(), [FAILED], **CLEARED)

    assert made.steps
    assert "would differ" not in said(made)
