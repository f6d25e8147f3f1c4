"""Replaces the hash that an open request of the first database format has for a fingerprint."""

import hashlib
from dataclasses import replace

from bot.dags.fingerprint import Fingerprint
from bot.dags.model import Dag
from bot.requests.progress import Progress
from bot.workflow.context import Context


def replace_first_fingerprint(
    context: Context, progress: Progress, dag: Dag, source: str | None, now: Fingerprint
) -> None:
    """If the DAG has changed since its approval, it is given a source that no DAG has."""
    target = progress.plan.target
    if target.fingerprint.schedule:
        return
    identity = f"{dag.schedule}\n{dag.max_active_runs}\n{source or dag.version}"
    is_same = hashlib.sha256(identity.encode()).hexdigest() == target.fingerprint.tasks
    target = replace(target, fingerprint=now if is_same else replace(now, source=""))
    with context.store.writing() as tables:
        request = tables.requests.get(progress.request.id)
        plan_id = tables.plans.add(
            progress.plan.with_effect(targets=(target,)), request.filing.by.id
        )
        tables.requests.save(request.with_review(plan_id=plan_id))
