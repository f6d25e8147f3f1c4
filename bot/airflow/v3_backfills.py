"""Airflow 3's native backfills."""

from collections.abc import Iterator
from datetime import UTC, datetime

from airflow_client import client as sdk

from bot.airflow.replies import instant
from bot.airflow.session import Json
from bot.airflow.v3_client import Client
from bot.airflow.v3_manual_runs import ManualRuns
from bot.dags.model import Abilities, Backfill
from bot.parsing.intent import Options, Reprocess
from bot.schedule import Span


class NativeBackfills:
    def __init__(self, client: Client, abilities: Abilities) -> None:
        self._client = client
        self._abilities = abilities

    def dry_run(self, dag_id: str, span: Span) -> dict[datetime, str | None]:
        body = self._body(dag_id, span, Options(Reprocess.COMPLETED))
        found = self._client.call(
            f"backfill `{dag_id}`", sdk.BackfillApi.create_backfill_dry_run, body
        )
        return {
            date: run.get("partition_key")
            for run in found["backfills"]
            if (date := instant(run["logical_date"] or run.get("partition_date")))
        }

    def of(self, dag_id: str) -> Iterator[Backfill]:
        method = sdk.BackfillApi.list_backfills
        found = self._client.list("read backfills", "backfills", method, dag_id, order_by=["-id"])
        return map(_backfill, found)

    def create(self, dag_id: str, span: Span, options: Options) -> Backfill:
        body = self._body(dag_id, span, options)
        what = f"create a backfill of `{dag_id}`"
        return _backfill(self._client.call(what, sdk.BackfillApi.create_backfill, body))

    def try_creating(self, missing_dag_id: str) -> None:
        now = datetime.now(UTC)
        self.create(missing_dag_id, Span(now, now), Options())

    def set_paused(self, backfill_id: int, paused: bool) -> None:
        method = sdk.BackfillApi.pause_backfill if paused else sdk.BackfillApi.unpause_backfill
        self._client.call("pause or unpause a backfill", method, backfill_id)

    def cancel(self, backfill_id: int) -> None:
        self._client.call("cancel a backfill", sdk.BackfillApi.cancel_backfill, backfill_id)

    def fail_if_queued(self, dag_id: str, run_id: str) -> None:
        run = self._client.call("read a run", sdk.DagRunApi.get_dag_run, dag_id, run_id)
        if run["state"] == "queued":
            ManualRuns(self._client).fail(dag_id, run_id)

    def _body(self, dag_id: str, span: Span, options: Options) -> sdk.BackfillPostBody:
        latest = options.latest_version is not False
        return sdk.BackfillPostBody(
            dag_id=dag_id,
            from_date=span.first,
            to_date=span.last,
            reprocess_behavior=sdk.ReprocessBehavior(options.reprocess),
            max_active_runs=options.max_active_runs or 1,
            run_backwards=options.run_backwards,
            # Even an empty conf would overwrite a rerun's own.
            dag_run_conf=options.conf or None,
            run_on_latest_version=latest if self._abilities.backfills_choose_code else None,
        )


def _backfill(data: Json) -> Backfill:
    first, last, created = (
        datetime.fromisoformat(data[key]) for key in ("from_date", "to_date", "created_at")
    )
    return Backfill(
        id=data["id"],
        span=Span(first, last),
        reprocess=data["reprocess_behavior"],
        max_active_runs=data["max_active_runs"],
        conf=data["dag_run_conf"] or {},
        paused=data["is_paused"],
        created_at=created,
        completed=data["completed_at"] is not None,
    )
