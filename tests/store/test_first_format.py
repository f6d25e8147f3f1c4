"""Every later release has to open the first release's database, and lose nothing in it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.planning.plan import PLAN_JSON
from bot.requests.request import State
from bot.store.audit import AuditFilter
from bot.store.requests import RECORD_JSON, REQUEST_JSON
from bot.views.slack.card import card_message
from bot.views.text.runbook import runbook
from bot.workflow import decisions
from tests.support import samples
from tests.support.samples import APPROVER2, NOW, POLICY

DUMP = Path(__file__).with_name("first_format.sql").read_text(encoding="utf-8")
HEAD = "18:bcf61a4220f00809da23ecbe"
STATES = ["pending", "denied", "running", "paused", "succeeded", "approved"]


@pytest.fixture
def context(tmp_path):
    with closing(sqlite3.connect(tmp_path / "bot.db")) as db:
        db.executescript(DUMP)
    with samples.serving(
        tmp_path / "bot.db", POLICY + "approvals_to_rerun_successes = 2"
    ) as opened:
        yield opened


def is_kept_in(old, new):
    """Fields may have been added since."""
    if isinstance(old, dict):
        return all(key in new and is_kept_in(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_kept_in, old, new))
    return old == new


def test_it_opens_whole(context):
    with context.store.reading() as tables:
        assert tables.audit.verify(HEAD).head == HEAD
        for number, state in enumerate(STATES, 1):
            progress = tables.requests.progress(number)
            assert progress.request.state == state
            assert progress.plan.digest == progress.request.digest
            assert state in card_message(progress, None, NOW).text
            record = runbook(progress, list(tables.audit.find(AuditFilter(number))))
            assert progress.request.reason in record
        assert tables.requests.backfill_owners("default", "running") == {3: 3}
        assert tables.operations.frozen_by("default") == ("approver", "Warehouse migration")
        assert (len(tables.outbox.stale_cards()), len(tables.outbox.due_notices())) == (6, 1)
        assert [each.text for each in tables.questions.still_open()] == ["Where is lunch?"]


@pytest.mark.parametrize(
    ("table", "kind"), [("requests", REQUEST_JSON), ("plans", PLAN_JSON), ("runs", RECORD_JSON)]
)
def test_no_stored_field_is_dropped(context, table, kind):
    with closing(sqlite3.connect(context.store.path)) as db:
        bodies = [body for (body,) in db.execute(f"SELECT body FROM {table}")]
    assert len(bodies) >= len(STATES)
    for body in bodies:
        assert is_kept_in(json.loads(body), json.loads(kind.dump_json(kind.validate_json(body))))


def test_a_half_approved_request_goes_on(context):
    assert decisions.approve(context, APPROVER2, 1).state is State.APPROVED
    with context.store.reading() as tables:
        assert tables.audit.verify(HEAD).event.actor == APPROVER2.actor
