import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.errors import UserError
from bot.remarks import remark
from bot.requests.events import Event, Kind
from bot.schedule import Span
from bot.store.audit import AuditFilter
from bot.views.json.audit_export import FIELDS, exported
from tests.support.samples import APPROVER, DAY, NOW, REQUESTER

MANUAL = (Path(__file__).parents[2] / "docs/audit.md").read_text(encoding="utf-8")
# A plain copy of the table has no triggers, types or key to get in an editor's way.
UNGUARD = """
    CREATE TABLE copy AS SELECT * FROM events; DROP TABLE events; ALTER TABLE copy RENAME TO events;
"""


@pytest.fixture
def store(context):
    for number in range(1, 7):
        append(context.store, number)
    return context.store


def append(store, number, summary="Señal 🙂"):
    actor, dag = (REQUESTER.actor, "sales_etl") if number % 2 else (APPROVER.actor, "ledger")
    event = Event(Kind.REQUESTED, remark("requested"), actor, {"é": [number, 0.1, None]})
    with store.writing() as tables:
        tables.audit.append(event, summary, NOW + number * DAY, (number + 1) // 2, "default", dag)


def edit(store, script):
    with closing(sqlite3.connect(store.path)) as db:
        db.executescript(script)


def verify(store, head=None):
    with store.reading() as tables:
        return tables.audit.verify(head)


def find(store, **wanted):
    with store.reading() as tables:
        return list(tables.audit.find(AuditFilter(**wanted)))


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET actor = 'x'",
        "DELETE FROM events",
        "INSERT OR REPLACE INTO events SELECT * FROM events WHERE seq = 3",
    ],
)
def test_the_log_is_append_only(store, statement):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        edit(store, statement)
    assert verify(store).seq == 6


@pytest.mark.parametrize("column", [*FIELDS[1:], "detail"])
def test_a_change_to_any_column_is_named(store, column):
    edit(store, f"{UNGUARD} UPDATE events SET {column} = 'x' WHERE seq IN (3, 5)")
    with pytest.raises(UserError, match="Event 3 was changed"):
        verify(store)


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("UPDATE events SET summary = NULL WHERE seq = 3", "Event 3 was changed"),
        ("UPDATE events SET summary = x'00ff' WHERE seq = 3", "Event 3 was changed"),
        ("UPDATE events SET summary = CAST(x'ff' AS TEXT) WHERE seq = 3", "Event 3 was changed"),
        ("UPDATE events SET seq = 7 - seq WHERE seq IN (3, 4)", "Event 3 was changed, or moved"),
        ("UPDATE events SET seq = 'x' WHERE seq = 3", "Event 3 was removed"),
        ("DELETE FROM events WHERE seq = 1", "Event 1 was removed"),
        ("DELETE FROM events WHERE seq IN (3, 4)", "Event 3 was removed"),
        (
            "DELETE FROM events WHERE seq = 3; UPDATE events SET seq = seq - 1 WHERE seq > 3",
            "Event 3 was changed",
        ),
        ("INSERT INTO events SELECT * FROM events WHERE seq = 3", "Event 3 was inserted"),
    ],
)
def test_the_first_event_out_of_place_is_named(store, script, verdict):
    edit(store, UNGUARD + script)
    with pytest.raises(UserError, match=verdict):
        verify(store)


def test_only_a_head_shows_a_cut_tail_or_a_rewrite(store):
    head = verify(store).head
    assert verify(store, f" Audit head `{head.upper()}`\r\n").head == head
    edit(store, f"{UNGUARD} DELETE FROM events WHERE seq > 4")
    assert verify(store).seq == 4
    with pytest.raises(UserError, match="Event 5 was removed"):
        verify(store, head)
    for number in (5, 6, 7):
        append(store, number, "Another story")
    assert verify(store).seq == 7
    with pytest.raises(UserError, match="rewritten: event 6"):
        verify(store, head)


@pytest.mark.parametrize("head", ["", "6", "6:abc", "0:" + "a" * 24])
def test_a_partial_head_is_refused_rather_than_skipped(store, head):
    with pytest.raises(UserError, match="not a head"):
        verify(store, head)


@pytest.mark.parametrize("column", ["time", "event", "detail"])
def test_reading_a_mangled_event_names_it(store, column):
    edit(store, f"{UNGUARD} UPDATE events SET {column} = 'x' WHERE seq = 3")
    with pytest.raises(UserError, match="Event 3 was changed"):
        find(store)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"request": 2}, [3, 4]),
        ({"dag": "LEDGER"}, [2, 4, 6]),
        ({"dag": "%' OR 1 --"}, []),
        ({"person": "Requester"}, [1, 3, 5]),
        ({"person": "UAPPROVER"}, [2, 4, 6]),
        ({"span": Span(NOW + 2 * DAY, NOW + 4 * DAY)}, [2, 3, 4]),
        ({"span": Span(NOW, NOW + 4 * DAY), "dag": "ledger", "person": "approver"}, [2, 4]),
    ],
)
def test_filters(store, wanted, found):
    assert [entry.seq for entry in find(store, **wanted)] == found


def test_the_manuals_recipe_gives_the_same_hashes(store):
    recipe = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], recipe)
    events = list(map(exported, find(store)))
    hashes = [event["hash"] for event in events]
    assert list(map(recipe["hash_of"], events, ["", *hashes])) == hashes


def test_the_manual_names_every_event_and_field():
    assert [name for name in (*Kind, *FIELDS) if f"`{name}`" not in MANUAL] == []
