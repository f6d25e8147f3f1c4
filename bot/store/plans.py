"""Plans: drafts behind a preview's buttons, and those that requests have taken up."""

from datetime import datetime
from functools import lru_cache

from sqlite_utils import Database

from bot.errors import UserError
from bot.planning.plan import PLAN_JSON, Plan
from bot.store.stamps import stamp


class Plans:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, plan: Plan, owner: str, drafted_at: datetime | None = None) -> int:
        # Ids are random, so that a restored database gives an old button's to no other Plan.
        added = self._db.execute(
            "INSERT INTO plans VALUES (abs(random() / 4), ?, ?, ?) RETURNING id",
            [owner, drafted_at and stamp(drafted_at), PLAN_JSON.dump_json(plan).decode()],
        )
        return int(added.fetchone()[0])

    def get(self, plan_id: int) -> Plan:
        (body,) = self._db.execute("SELECT body FROM plans WHERE id = ?", [plan_id]).fetchone()
        return _parse(body)

    def draft(self, plan_id: int, owner: str) -> Plan:
        query = "SELECT body FROM plans WHERE id = ? AND owner = ?"
        if row := self._db.execute(query, [plan_id, owner]).fetchone():
            return _parse(row[0])
        raise UserError("That preview has expired. Run the command again.")

    def prune_drafts(self, before: datetime) -> None:
        self._db.execute("DELETE FROM plans WHERE drafted_at < ?", [stamp(before)])


# The runner reads the same few Plans over and over.
@lru_cache(maxsize=16)
def _parse(body: str) -> Plan:
    return PLAN_JSON.validate_json(body)
