"""Puts a Plan to the approvers, and lets it go once they have agreed."""

from datetime import datetime

from bot.planning.estimate import earliest_start
from bot.planning.plan import Plan
from bot.policy.rules import Policy
from bot.requests.leg import Canary, Leg
from bot.requests.request import Request, State


def new_legs(plan: Plan) -> tuple[Leg, ...]:
    return tuple(
        Leg(
            each.dag.id, each.pace.concurrency, Canary.NEEDED if each.pace.canary else Canary.PASSED
        )
        for each in plan.effect.targets
    )


def approved(request: Request, plan: Plan, policy: Policy, now: datetime) -> Request:
    """An approval's lifetime counts from when the work may first start."""
    start = earliest_start(plan, plan.target, now) or now
    return request.to(State.APPROVED).with_review(expires_at=start + policy.lifetime).moved(now)
