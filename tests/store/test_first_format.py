"""Every later release has to open the first release's database, and lose nothing in it."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli.main import cli
from bot.parsing.intent import Options
from bot.requests.request import State
from bot.schedule import Span
from bot.store.audit import AuditFilter
from bot.views.slack.card import card_message
from bot.views.text.runbook import runbook
from bot.workflow import decisions, inquiries
from tests.support import samples
from tests.support.memory.lab import MemoryLab
from tests.support.memory.model import DagRow, day, read_file
from tests.support.samples import APPROVER2, NOW, POLICY
from tests.support.team import Team

DUMP = Path(__file__).with_name("first_format.sql").read_text(encoding="utf-8")
HEAD = "18:bcf61a4220f00809da23ecbe"
STATES = ["pending", "denied", "running", "paused", "succeeded", "approved"]
# The second dump, written by the first release while Airflow had its runs.
LATER_HEAD = "47:7072d97aff6d319ff4855026"
LATER_STATES = [
    *("expired", "denied", "withdrawn", "cancelled", "succeeded", "failed", "paused", "pending"),
    *("approved", "approved", "pending", "running", "draining", "cancelling", "running"),
]


@pytest.fixture
def context(tmp_path):
    with closing(sqlite3.connect(tmp_path / "bot.db")) as db:
        db.executescript(DUMP)
    with samples.serving(
        tmp_path / "bot.db", POLICY + "approvals_to_rerun_successes = 2"
    ) as opened:
        yield opened


def test_it_opens_whole(context):
    with context.store.reading() as tables:
        assert tables.audit.verify(HEAD).head == HEAD
        for number, state in enumerate(STATES, 1):
            progress = tables.requests.progress(number)
            assert progress.request.state == state
            assert state in card_message(progress, None, NOW).text
            record = runbook(progress, list(tables.audit.find(AuditFilter(number))))
            assert progress.request.filing.reason in record
        assert tables.requests.backfill_owners("default", "running") == {3: 3}
        assert tables.operations.frozen_by("default") == ("approver", "Warehouse migration")
        assert (len(tables.outbox.stale_cards()), len(tables.outbox.due_notices())) == (6, 1)
        assert [each.text for each in tables.questions.still_open()] == ["Where is lunch?"]


def test_a_half_approved_request_goes_on(context):
    assert decisions.approve(context, APPROVER2, 1).state is State.APPROVED
    with context.store.reading() as tables:
        assert tables.audit.verify(HEAD).actor == APPROVER2.actor


@pytest.fixture
def released(tmp_path):
    with closing(sqlite3.connect(tmp_path / "bot.db")) as db:
        db.executescript(Path(__file__).with_name("first_format_in_flight.sql").read_text("utf-8"))
    return tmp_path / "bot.db"


@pytest.fixture
def lab():
    """Airflow as it stood when that dump was taken."""
    lab, source = MemoryLab(3), Path(__file__).with_name("first_format_dags.txt").read_text()
    lab.scheduler.now = datetime(2026, 12, 31, 7, 10, 33, tzinfo=UTC)
    batches = ("succeeded", "failed", "paused", "running", "draining", "cancelling", "unanswered")
    for name in (*batches, "pending", "approved", "edited"):
        file = replace(
            read_file("work('work')"), source=source + "\nlimit = 5" * (name == "edited")
        )
        lab.scheduler.dags[name] = DagRow(name, file, file, lab.now())
    for name in batches:
        last = day("2026-01-01" if name in ("failed", "paused") else "2026-01-02")
        lab.api.backfills.create(name, Span(day("2026-01-01"), last), Options(max_active_runs=1))
        is_over = name in batches[:3]
        lab.scheduler.dags[name].orders = {"hold": ["*"]}
        if is_over:
            lab.scheduler.dags[name].orders = {"fail": ["*"] * (name != "succeeded")}
    for _ in range(5):
        lab.pass_time()
    lab.api.backfills.cancel(6)
    return lab


def test_reading_commands_need_no_upgrade_first_and_change_nothing(released):
    before = released.read_bytes()

    def run(*words):
        env = {"BACKFILL_BOT_DB": str(released)}
        return CliRunner().invoke(cli, words, env=env, catch_exceptions=False).stdout

    assert f"head {LATER_HEAD}" in run("audit", "verify")
    assert "**Failed.** 0 of 1 run succeeded; 1 failed (2026-01-01)" in run("report", "6")
    assert "| 2026-01-02T00:00:00Z |  | succeeded |" in run("report", "5")
    assert released.read_bytes() == before


def test_requests_in_every_state_open_and_go_on(released, lab):
    with Team(lab, released) as team:
        team.start("canary_above = 3\napprovals_to_rerun_successes = 2")
        assert [team.progress(n).request.state for n in range(1, 16)] == LATER_STATES
        assert "Denied by approver: not now." in team.card(2)
        # The Approve button of its old card, which has no key.
        inquiries.require_same_request(team.context, 8, "")
        assert "You approved" in team.say("approve 8 --plan 2e7b62f3c8bf", "approver")
        assert "You approved" in team.say("approve 11", "approver2")
        assert "You resumed" in team.say("resume 7", "approver")
        for dag in lab.scheduler.dags.values():
            dag.orders = {}
        lab.scheduler.tick(timedelta(hours=1).total_seconds())

        assert "source file has changed" in team.wait_for(10, "asked_again")
        assert "3 of 4 runs succeeded; 1 failed (2026-01-01)" in team.report(7)
        for number in (8, 9, 12, 15):
            assert "Succeeded: request" in team.report(number)
        assert "1 of 1 run succeeded" in team.report(11)
        assert "Cancelled by requester. 2 of 2 runs succeeded" in team.report(13)
        assert "Cancelled by requester. 1 of 2 runs succeeded" in team.report(14)
        assert [len(lab.scheduler.dags[name].backfills) for name in ("running", "unanswered")] == [
            1,
            1,
        ]
        assert [e.request for e in team.events() if e.kind == "asked_again"] == [10]
        with team.context.store.reading() as tables:
            assert tables.audit.verify(LATER_HEAD)
