"""Leaves tasks out of a new run, which waits meanwhile. The scheduler is never raced."""

from datetime import timedelta

from bot.requests.calls import FailQueued, FailRun, SkipTasks
from bot.requests.decision import LegDecision
from bot.requests.outcome import Phase
from bot.requests.request import Cause, State

# No marking begins in the last part of the wait, since it and the two clocks may take that long.
MARGIN = 1 / 4


def mark_or_fail(leg: LegDecision) -> None:
    decision = leg.whole
    margin = timedelta(seconds=leg.target.pace.hold_seconds * MARGIN)
    for outcome in leg.at(Phase.SENT):
        run, until = leg.seen.runs.get(outcome.id), outcome.launch and outcome.launch.held_until
        if not (run and until and (unmarked := leg.seen.unmarked.get(outcome.id))):
            continue
        if run.started_at is None and decision.now < until - margin:
            decision.call(SkipTasks(leg.dag_id, run.id, unmarked))
            continue
        decision.call(FailRun(leg.dag_id, run.id))
        pause = decision.request.pause
        if not (pause and pause.needs_approver) and decision.request.state is not State.CANCELLING:
            tasks = sorted({instance.task_id for instance in unmarked})
            decision.halt(Cause.DOUBT, leg.remark("not_marked_in_time", [outcome], tasks=tasks))
    if decision.request.state is State.CANCELLING:
        # A cancel never starts work, as the end of their wait would.
        for outcome in leg.at(Phase.QUEUED):
            run = leg.seen.runs.get(outcome.id)
            if outcome.step.marks and run and run.in_flight and run.started_at is None:
                decision.call(FailQueued(leg.dag_id, run.id))
