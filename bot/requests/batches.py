"""Fits steps into a native backfill, which takes a range of dates and not a list."""

from collections.abc import Collection

from bot.dags.model import RunState
from bot.parsing.intent import Reprocess
from bot.planning.plan import Plan
from bot.planning.step import PlannedRun, Skip, Skipped, Step


def next_batch(fresh: Plan, wanted: Collection[str]) -> tuple[list[Step], Reprocess]:
    """The first of the wanted steps that one range can hold without Airflow touching any other."""
    in_order = fresh.target.pace.depends_on_past
    widest = _reprocess([step for step in fresh.steps if step.id in wanted], in_order)
    batch: list[Step] = []
    for run in reversed(fresh.runs) if fresh.effect.settings.backwards else fresh.runs:
        if isinstance(run, Step) and run.id in wanted:
            batch.append(run)
        elif batch and (_would_touch(widest, run) or (in_order and not _has_succeeded(run))):
            break
    return batch, _reprocess(batch, in_order)


def _reprocess(steps: Collection[Step], depends_on_past: bool) -> Reprocess:
    """The least that takes in every step. Under `depends_on_past` Airflow refuses `none`."""
    states = {step.state for step in steps}
    if RunState.SUCCESS in states:
        return Reprocess.COMPLETED
    return Reprocess.FAILED if RunState.FAILED in states or depends_on_past else Reprocess.NONE


def _would_touch(reprocess: Reprocess, run: PlannedRun) -> bool:
    if run.state is RunState.SUCCESS:
        return reprocess is Reprocess.COMPLETED
    # A run in flight could fail just before the create, and then be reprocessed.
    return run.state is None or reprocess is not Reprocess.NONE


def _has_succeeded(run: PlannedRun) -> bool:
    return isinstance(run, Skipped) and run.why is Skip.SUCCEEDED
