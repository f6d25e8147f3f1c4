"""The state of the bot as a whole: freezes, the heartbeat, and events already received."""

from datetime import datetime

from sqlite_utils import Database

from bot.store.stamps import stamp


class Operations:
    def __init__(self, db: Database) -> None:
        self._db = db

    def freeze(self, deployment: str, actor_name: str, reason: str) -> None:
        values = [deployment, actor_name, reason]
        self._db.execute("INSERT OR REPLACE INTO freezes VALUES (?, ?, ?)", values)

    def thaw(self, deployment: str) -> bool:
        """Whether there was a freeze to lift."""
        return bool(
            self._db.execute("DELETE FROM freezes WHERE deployment = ?", [deployment]).rowcount
        )

    def frozen_by(self, deployment: str) -> tuple[str, str] | None:
        """Who froze the deployment, and why."""
        query = "SELECT actor_name, reason FROM freezes WHERE deployment = ?"
        row: tuple[str, str] | None = self._db.execute(query, [deployment]).fetchone()
        return row

    def is_restored(self) -> bool:
        return bool(self._db.execute("PRAGMA user_version").fetchone()[0])

    def set_restored(self, restored: bool) -> None:
        self._db.execute(f"PRAGMA user_version = {int(restored)}")

    def beat(self, now: datetime) -> None:
        self._db.execute("INSERT OR REPLACE INTO heartbeat VALUES (1, ?)", [stamp(now)])

    def last_beat(self) -> datetime | None:
        row = self._db.execute("SELECT time FROM heartbeat").fetchone()
        return datetime.fromisoformat(row[0]) if row else None

    def is_first_delivery(self, event_id: str, now: datetime) -> bool:
        insert = "INSERT OR IGNORE INTO deliveries VALUES (?, ?)"
        return bool(self._db.execute(insert, [event_id, stamp(now)]).rowcount)

    def forget_deliveries(self, before: datetime) -> None:
        self._db.execute("DELETE FROM deliveries WHERE time < ?", [stamp(before)])
