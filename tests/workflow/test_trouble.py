"""Whatever goes wrong, the runner says so, and goes on once it can."""

import shutil
import sqlite3
from contextlib import closing
from unittest.mock import patch

import pytest

from bot.airflow import RefusedError
from bot.errors import UserError
from bot.workflow import inquiries
from tests.support.memory.lab import MemoryLab
from tests.support.team import Team


@pytest.fixture
def lab():
    return MemoryLab(3)


@pytest.fixture
def team(lab, tmp_path):
    with Team(lab, tmp_path / "bot.db") as team:
        yield team


def test_an_unexpected_error_is_announced_once_and_a_cancel_still_gets_through(lab, team):
    dag = lab.dag()
    dag.order(hold="*")
    number = team.launch(f"run {dag} 2026-01-01 2026-01-02 --max-active-runs 1")
    team.until(dag.executions)

    with patch.object(lab.api, "active_runs", side_effect=KeyError("state")):
        assert "Something went wrong on my side" in team.wait_for(number, "stalled")
        team.until(lambda: lab.api.active_runs.call_count > 3)
        assert [each.kind for each in team.events(number)].count("stalled") == 1
        team.say(f"cancel {number} --now")
        team.until(lambda: dag.states()["2026-01-02"] == "failed")
    dag.order()
    assert "1 of 2 runs succeeded" in team.report(number)


def test_a_500_from_the_xcom_route_fails_no_canary(lab, team):
    dag = lab.dag()
    team.start(f"canary_above = 1\n[dags.{dag}]\nrow_count_task = 'work'")
    with patch.object(lab.api, "xcom", side_effect=[RefusedError("HTTP 500.", 500), 7, 7]):
        report = team.report(team.launch(f"run {dag} 2026-01-01 2026-01-02"))

    assert "2 of 2 runs succeeded" in report
    assert "14 rows" in report


def test_overriding_a_doubt_forgives_no_canary(lab, team):
    dag = lab.dag()
    dag.order(hold="*")
    number = team.start("canary_above = 1").launch(f"run {dag} 2026-01-01 2026-01-03")
    team.until(dag.executions)
    restore(team)
    dag.order(fail="*")
    team.until(lambda: "1 failed" in team.card(number))

    team.say("thaw", "approver")
    team.say(f"resume {number}", "approver")
    team.until(lambda: "The canary, 2026-01-01, failed" in team.card(number))
    assert dag.executions() == ["2026-01-01"]


def test_a_batch_holds_about_ten_minutes_of_work_or_three_runs_in_a_row(lab, team):
    for seconds, size in ((100, 10), (900, 6)):
        dag = lab.dag()
        dag.order(seconds=seconds)
        dag.run("2026-06-01")
        number = team.launch(f"run {dag} 2026-01 --max-active-runs 2 --no-canary")

        assert team.wait_for(number, "launching").startswith(f"Sending {size} runs")


def test_why_names_the_run_of_a_cancelled_request_that_still_holds_the_dag(lab, team):
    dag = lab.dag()
    dag.order(hold="*")
    first = team.launch(f"run {dag} 2026-01-01")
    team.until(lambda: "1 running" in team.card(first))
    team.say(f"cancel {first}")
    team.report(first)
    second = team.launch(f"run {dag} 2026-01-02")

    team.until(lambda: "Waiting for" in team.say(f"why {second}"))
    assert f"`backfill__2026-01-01T00:00:00+00:00`, left by request {first}" in team.card(second)


def restore(team, copy=None):
    if copy is None:
        team.context.store.back_up(copy := team.path.with_name("backup.db"))
    team.__exit__()
    shutil.copy(copy, team.path)
    team.start("canary_above = 1")


def test_after_a_restore_nothing_launches_unseen_or_twice_and_old_buttons_do_nothing(lab, team):
    dag, copy = lab.dag(), team.path.with_name("backup.db")
    dag.run("2026-01-01")
    rerun = team.launch(f"run {dag} 2026-01-01 --reprocess-behavior completed")
    cancelled = team.launch(f"run {dag} 2026-01-02")
    team.context.store.back_up(copy)
    team.say(f"cancel {cancelled}")
    team.report(rerun)
    lost = team.progress(team.file(f"run {dag} 2026-01-03")).request

    restore(team, copy)
    assert "default is frozen" in team.say("status")
    team.say("thaw", "approver")
    assert "restored from a backup" in team.say(f"resume {rerun}")
    team.say(f"resume {rerun}", "approver")
    assert "1 of 1 run succeeded" in team.report(rerun)
    assert "Paused" in team.card(cancelled)
    assert dag.executions() == ["2026-01-01"] * 2
    assert team.file(f"run {dag} 2026-01-04") == lost.id
    with pytest.raises(UserError, match="was for an earlier request"):
        inquiries.require_same_request(team.context, lost.id, lost.filing.key)


def test_a_copy_made_without_the_bot_is_known_for_an_old_one_too(lab, team):
    dag, copy = lab.dag(), team.path.with_name("snapshot.db")
    number = team.launch(f"run {dag} 2026-01-01")
    with closing(sqlite3.connect(team.path)) as live, closing(sqlite3.connect(copy)) as target:
        live.backup(target)
    team.say(f"cancel {number}")

    restore(team, copy)
    assert "restored from a backup" in team.card(number)
    team.say("thaw", "approver")
    assert "frozen" not in team.start().say("status")
