"""Through real Bolt: a stop waits for nothing, and one bad row or message holds up no other."""

import sqlite3
from contextlib import closing
from threading import Event
from unittest.mock import patch

import pytest

from bot.handlers.slack import socket_mode
from tests.support.memory.lab import MemoryLab
from tests.support.proxy import ALWAYS
from tests.support.rig import open_rig
from tests.support.team import Team
from tests.support.waiting import eventually


@pytest.fixture
def lab():
    return MemoryLab(3)


@pytest.fixture
def bot(lab, tmp_path, quick_sender):
    """Request 1 has a batch in flight, and requests 2 and 3 wait for approval."""
    with Team(lab, tmp_path / "bot.db") as team, open_rig(tmp_path) as rig:
        dag = lab.dag()
        dag.order(hold="*")
        team.launch(f"run {dag} 2026-01-01 2026-01-03 --max-active-runs 1")
        team.until(lambda: "1 running" in team.card(1))
        team.file(f'run {dag} 2026-02-01 --dag-run-conf {{"api_key": "hunter22"}}')
        team.file(f"run {dag} 2026-02-02")
        team.__exit__()
        rig.in_memory, rig.dag = lab, dag
        yield rig


def test_a_cancel_reaches_airflow_while_the_database_is_locked(bot):
    bot.start()
    with closing(sqlite3.connect(bot.folder / "bot.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        reply = str(bot.requester.command("cancel 1 --now"))

        assert bot.dag.row.backfills[0].paused
        assert "Airflow is now holding its queued runs" in reply
        assert "I will record this when it can" in reply
    eventually(lambda: list(bot.dag.states().values()) == ["running", "failed", "failed"], 20)
    assert bot.happened(1)[-1] == "cancelling"


def test_a_pause_waits_neither_for_slacks_rate_limit_nor_for_forms_on_a_slow_airflow(lab, bot):
    is_released = Event()
    with patch.object(lab.api, "dags", side_effect=lambda: is_released.wait(30) and []):
        bot.start()
        for _ in range(14):
            bot.approver2.say("/backfill")
        bot.approver2.modal()
        bot.slack_proxy.on(
            "*", "usergroups.list", before=lambda _: is_released.wait(30), times=ALWAYS
        )
        bot.approver.say("/backfill approve 2")
        try:
            assert "Airflow is now holding" in str(bot.approver2.command("pause 1", 10))
        finally:
            is_released.set()


def test_a_card_that_slack_refuses_and_a_damaged_request_hold_up_no_other(bot):
    with closing(sqlite3.connect(bot.folder / "bot.db")) as db, db:
        db.execute("UPDATE requests SET body = '{' WHERE id = 2")
    refusal = bot.slack_proxy.on(
        "POST",
        "chat.postMessage",
        status=200,
        body={"ok": False, "error": "fatal_error"},
        times=ALWAYS,
    )
    refusal.takes = lambda call, takes=refusal.takes: b"Request 1 for" in call.body and takes(call)
    bot.start()

    bot.wait_for_status(3, "Waiting for approval")
    assert refusal.hits
    bot.approver.wait_for("Request 2 is damaged")
    assert "Request 3" in str(bot.requester.command("status"))
    with patch("bot.cli.operate.knowledge_checks", return_value=[]):
        assert "FAIL  Database: Request 2 is damaged" in bot.doctor()


def test_what_people_write_is_scrubbed_of_secrets_and_of_the_requests_own(bot):
    bot.start()
    bot.approver.command("freeze rotating hunter22 and password: swordfish")
    bot.approver.command("deny 2 the key hunter22 has leaked")
    bot.requester.command("ask where is lunch with token=swordfish?")
    bot.requester.command("unhelpful")
    bot.approver.wait_for("Denied by approver: the key *** has leaked")

    posted = [str(each) for each in bot.approver2.messages()]
    kept = str([bot.cli("audit", "export"), bot.cli("questions"), bot.cli("report", 2), posted])
    assert "lunch" in kept
    assert [secret for secret in ("hunter22", "swordfish") if secret in kept] == []


def test_doctor_fails_where_socket_mode_has_an_address_and_no_handshake(bot):
    nowhere = {"ok": True, "url": f"{bot.slack.url.replace('http', 'ws')}/no/such/socket"}
    with patch("bot.cli.operate.knowledge_checks", return_value=[]):
        assert "ok    Slack app token" in bot.doctor()
        bot.slack_proxy.on("*", "apps.connections.open", status=200, body=nowhere, times=ALWAYS)
        with patch.object(socket_mode, "HELLO_SECONDS", 0.3):
            assert "FAIL  Slack app token" in bot.doctor()
