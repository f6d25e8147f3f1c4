"""Reads the task instances that a Plan depends on, in calls of a size that Airflow can answer."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from bot.airflow import Airflow
from bot.dags.model import Run, TaskInstance
from bot.dags.task_names import tasks_meant
from bot.parsing.intent import Reprocess
from bot.planning.picking import Pick, pick
from bot.planning.scope import Scope
from bot.planning.snapshot import Snapshot

INSTANCES_PER_CALL = 2000
RUNS_PER_CALL = 400
CALLS_AT_ONCE = 2


def with_tasks(airflow: Airflow, scope: Scope, snapshot: Snapshot) -> Snapshot:
    """Failed instances show which runs have failed. Only those to take apart are read whole."""
    profile, clear = snapshot.profile, scope.clear
    named = tasks_meant(clear.tasks, clear.pattern, profile.tasks) if clear else set()
    ended = [run for run in snapshot.existing.values() if not run.in_flight]
    runs = [run for run in ended if not scope.leaves_out(run.key, run.date)]
    read = partial(_instances, airflow, profile.dag.id, len(profile.tasks))
    if not clear:
        snapshot = replace(snapshot, instances=read(ended, only_failed=True))
        reruns = scope.options.reprocess is not Reprocess.NONE
        runs = [r for r in runs if reruns and (snapshot.has_failed(r) or r.key in scope.redo)]
    snapshot = replace(snapshot, instances=snapshot.instances | read(runs, only_failed=False))
    reach: dict[str, set[str]] = {}
    # Runs that have the same tasks and the same pick have the same answer.
    answers: dict[tuple[Pick, frozenset[str]], set[str]] = {}
    for run in runs:
        if picked := pick(scope, snapshot, run, named):
            question = picked, frozenset(each.task_id for each in snapshot.instances_of(run))
            if question not in answers:
                answers[question] = _reach(airflow, profile.dag.id, run, *question)
            is_retry = named and scope.mends(run.key)
            reach[run.id] = answers[question] & named if is_retry else answers[question]
    return replace(snapshot, reach=reach)


def _instances(
    airflow: Airflow, dag_id: str, tasks: int, runs: Sequence[Run], *, only_failed: bool
) -> dict[str, list[TaskInstance]]:
    size = min(
        RUNS_PER_CALL, max(2, (5 if only_failed else 1) * INSTANCES_PER_CALL // max(tasks, 1))
    )
    groups = ([run.id for run in runs[at : at + size]] for at in range(0, len(runs), size))
    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        found = pool.map(partial(airflow.task_instances, dag_id, only_failed=only_failed), groups)
        return {run_id: each for by_run in found for run_id, each in by_run.items()}


def _reach(
    airflow: Airflow, dag_id: str, run: Run, picked: Pick, present: frozenset[str]
) -> set[str]:
    """Asked until nothing is added, since the clear will name them all, and be widened again."""
    tasks, upstream, downstream = set(picked.tasks), picked.upstream, picked.downstream
    while tasks and tasks != present:
        more = airflow.reach(dag_id, run.id, tasks, upstream=upstream, downstream=downstream)
        if more <= tasks:
            break
        tasks, upstream, downstream = tasks | more, False, False
    return tasks
