"""Pauses a request's batches in Airflow there and then, rather than at the runner's next turn."""

from dataclasses import replace

from bot.errors import UserError
from bot.remarks import Remark, remark
from bot.requests.leg import BatchState, Leg
from bot.requests.outcome import Phase
from bot.requests.progress import Progress
from bot.requests.request import Request
from bot.workflow.context import Context


def applied(progress: Progress, request: Request) -> Request:
    """The request as it is to be stored, so that the runner knows the pause for the bot's own."""
    pausing = _to_pause(progress)
    legs = (leg.with_batch(BatchState.PAUSING) if leg in pausing else leg for leg in request.legs)
    return replace(request, legs=tuple(leg.at_a_standstill() for leg in legs))


def apply(context: Context, progress: Progress) -> Remark | None:
    """Why Airflow may still start some of its runs, if it may. The runner then goes on trying."""
    try:
        for leg in _to_pause(progress):
            backfills = context.deployment(progress.request.deployment).airflow.backfills
            if backfills and leg.backfill_id is not None:
                backfills.set_paused(leg.backfill_id, True)
    except UserError as error:
        return remark("error", text=error)
    answered = {leg.dag_id for leg in progress.request.legs if leg.backfill_id is not None}
    is_under_way = any(each.step.dag_id not in answered for each in progress.at(Phase.SENT))
    return remark("launch_under_way") if is_under_way else None


def _to_pause(progress: Progress) -> list[Leg]:
    queued = {outcome.step.dag_id for outcome in progress.queued_in_batches}
    return [
        leg
        for leg in progress.request.legs
        if leg.dag_id in queued
        and leg.backfill_id is not None
        and leg.batch
        and leg.batch.state not in (BatchState.PAUSED, BatchState.CANCELLING)
    ]
