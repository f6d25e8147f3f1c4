"""The names of a deployment's DAGs, kept at hand because Slack gives a search three seconds."""

import logging
import time
from difflib import get_close_matches
from threading import Lock, Thread

from bot.airflow import AirflowError, Connection
from bot.dags.model import DagListing
from bot.workflow.refusal import RefusalError

FRESH_SECONDS = 60

log = logging.getLogger(__name__)


class Catalog:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._dags: list[DagListing] | None = None
        self._read_at = float("-inf")
        self._reading = Lock()

    def at_hand(self) -> list[DagListing]:
        """Never waits for Airflow. A stale list is refreshed for next time."""
        if self._is_stale() and not self._reading.locked():
            Thread(target=self._refresh_quietly, daemon=True).start()
        return self._dags or []

    def current(self) -> list[DagListing]:
        with self._reading:
            if self._dags is None or self._is_stale():
                self._dags, self._read_at = self._connection.api.dags(), time.monotonic()
            return self._dags

    def search(self, text: str) -> list[str]:
        """The ids that hold every word, those that start with the text first."""
        words = text.lower().split()
        found = [dag.id for dag in self.at_hand() if all(w in dag.id.lower() for w in words)]
        return sorted(found, key=lambda name: (not name.lower().startswith(text.lower()), name))

    def meant_by(self, typed: str) -> str:
        """The DAG that differs from an unknown name by letter case alone. Otherwise raise."""
        names = [dag.id for dag in self.current()]
        if len(same := [n for n in names if n.lower() == typed.lower() and n != typed]) == 1:
            return same[0]
        containing = [name for name in names if typed.lower() in name.lower()]
        nearest = dict.fromkeys([*same, *get_close_matches(typed.lower(), names), *containing])
        raise RefusalError("no_such_dag", name=typed, nearest=list(nearest)[:3])

    def _is_stale(self) -> bool:
        return time.monotonic() - self._read_at > FRESH_SECONDS

    def _refresh_quietly(self) -> None:
        try:
            self.current()
        except AirflowError as error:
            log.warning("Could not list DAGs: %s", error)
