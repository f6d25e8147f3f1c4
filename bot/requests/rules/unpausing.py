"""Unpauses a DAG for the work, where the Plan says so. `Decision.end` pauses it again."""

from collections.abc import Sequence

from bot.planning.plan import Plan
from bot.requests.calls import Fate, Reply, SetDagPaused
from bot.requests.decision import LegDecision
from bot.requests.events import AIRFLOW, Kind
from bot.requests.leg import Unpause


def follow_dag(leg: LegDecision) -> None:
    if (dag := leg.seen.dag) is None:
        return
    if leg.leg.unpause is Unpause.ASKED and not dag.paused:
        _note_unpaused(leg)
    elif leg.leg.unpause is Unpause.RETURNING and dag.paused:
        _note_paused(leg)
    elif leg.leg.unpause is Unpause.DONE and dag.paused:
        leg.update(unpause=Unpause.OVER)
        leg.whole.record(Kind.OUTSIDE, leg.remark("dag_paused_outside"), AIRFLOW)


def has_to_wait(leg: LegDecision, fresh: Plan) -> bool:
    """For a DAG that is still paused. Once someone else has paused it, that is theirs to undo."""
    if fresh.target.unpausing_fires is None:
        return False
    if leg.leg.unpause in (Unpause.NOT_YET, Unpause.ASKED):
        leg.update(unpause=Unpause.ASKED)
        leg.whole.call(SetDagPaused(leg.dag_id, False))
    else:
        leg.whole.blocked_by(leg.remark("stuck_paused"))
    return True


def take_replies(leg: LegDecision, replies: Sequence[Reply]) -> None:
    done = {reply.call for reply in replies if reply.fate is Fate.DONE}
    if SetDagPaused(leg.dag_id, False) in done:
        _note_unpaused(leg)
    if SetDagPaused(leg.dag_id, True) in done:
        _note_paused(leg)


def _note_paused(leg: LegDecision) -> None:
    leg.update(unpause=Unpause.OVER)
    leg.whole.record(Kind.DAG_PAUSED, leg.remark("paused_dag"))


def _note_unpaused(leg: LegDecision) -> None:
    leg.update(unpause=Unpause.DONE)
    leg.whole.record(Kind.DAG_UNPAUSED, leg.remark("unpaused_dag"))
