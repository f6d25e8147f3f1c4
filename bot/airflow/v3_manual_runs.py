"""Airflow 3's manual runs, which can be held by a `run_after` that lies ahead."""

from datetime import datetime

from airflow_client import client as sdk

from bot.airflow import replies
from bot.airflow.v3_client import Client
from bot.dags.model import Conf, TaskInstance
from bot.schedule import Interval


class ManualRuns:
    def __init__(self, client: Client) -> None:
        self._client = client

    def create(
        self, dag_id: str, interval: Interval, conf: Conf, until: datetime | None = None
    ) -> None:
        body = sdk.TriggerDAGRunPostBody(**replies.new_run(interval, conf), run_after=until)
        self._client.call(f"create runs of `{dag_id}`", sdk.DagRunApi.trigger_dag_run, dag_id, body)

    def skip(self, dag_id: str, run_id: str, instance: TaskInstance) -> None:
        body = sdk.PatchTaskInstanceBody(new_state=sdk.TaskInstanceState.SKIPPED)
        method = sdk.TaskInstanceApi.patch_task_instance_by_map_index
        place = dag_id, run_id, instance.task_id, instance.map_index
        self._client.call("mark a task skipped", method, *place, body)

    def fail(self, dag_id: str, run_id: str) -> None:
        self.set_state(dag_id, run_id, "failed")

    def set_state(self, dag_id: str, run_id: str, state: str) -> None:
        body = sdk.DAGRunPatchBody.from_dict({"state": state})
        method = sdk.DagRunApi.patch_dag_run
        self._client.call(f"mark a run {state}", method, dag_id, run_id, body, ["state"])
