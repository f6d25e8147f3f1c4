"""Finds out which Airflow is at an address, when it is first needed and again after upgrades."""

import time
from urllib.parse import quote

from bot.airflow.api import Airflow
from bot.airflow.errors import AirflowError, UnsupportedError
from bot.airflow.session import Session
from bot.airflow.v2 import Airflow2
from bot.config import AirflowSettings
from bot.dags.model import release_of

VERSION_TRUSTED_SECONDS = 600
OLDEST_SUPPORTED = (2, 9)


class Connection:
    def __init__(self, settings: AirflowSettings) -> None:
        self.settings = settings
        self._bearer = Session(settings)
        self._basic = Session(settings, basic_auth=True)
        self._known: Airflow | None = None
        self._detected_at = 0.0

    @property
    def api(self) -> Airflow:
        if not self._known or time.monotonic() - self._detected_at > VERSION_TRUSTED_SECONDS:
            self._known, self._detected_at = self._detect(), time.monotonic()
        return self._known

    @property
    def known_major(self) -> int | None:
        """The major version, if it can be told without a call."""
        return self._known.abilities.major if self._known else None

    def another(self) -> "Connection":
        """One that neither queues behind this one's calls, nor shares their answers."""
        return Connection(self.settings)

    def dag_url(self, dag_id: str) -> str:
        return f"{self.settings.ui_url}/dags/{quote(dag_id, safe='')}"

    def _detect(self) -> Airflow:
        if self._bearer.has("/api/v2/version"):
            # The client takes seconds to import, which Airflow 2 and most commands can skip.
            from bot.airflow.v3 import Airflow3

            return Airflow3(self._bearer)
        if self._basic.has("/api/v1/version"):
            airflow = Airflow2(self._basic)
            if release_of(version := airflow.abilities.version) < OLDEST_SUPPORTED:
                raise UnsupportedError(
                    f"This is Airflow {version}, and I need 2.9 or later. An admin should upgrade "
                    f"it."
                )
            return airflow
        raise AirflowError(
            f"There is no Airflow API at {self.settings.url}. An admin should check "
            f"AIRFLOW_URL{self.settings.suffix}, including any path prefix."
        )
