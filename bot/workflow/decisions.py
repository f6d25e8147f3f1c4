"""Approving, denying and withdrawing a request."""

from datetime import datetime

from bot import wording
from bot.parsing.intent import LONGEST_REASON
from bot.policy.access import Right
from bot.policy.principal import Principal
from bot.remarks import Remark, remark
from bot.requests.events import Event, Kind
from bot.requests.progress import Progress
from bot.requests.request import Approval, Request, State
from bot.requests.review import approved
from bot.store.database import Tables
from bot.workflow import journal
from bot.workflow.access import acting_on, require_of, terms_today
from bot.workflow.context import Context
from bot.workflow.refusal import RefusalError


def approve(context: Context, principal: Principal, request_id: int, digest: str = "") -> Request:
    """`digest` starts the digest of the Plan on the card that was clicked, if one was."""
    with acting_on(context, principal, "approve", request_id) as (tables, progress):
        request, review, now = progress.request, progress.request.review, context.now()
        policy = context.deployment(request.deployment).policy
        _require_pending(request)
        if progress.has_expired(now):
            raise RefusalError("request_expired", request=request.id)
        if terms_today(context, progress) != review.terms or not review.digest.startswith(digest):
            raise RefusalError("card_outdated")
        require_of(context, principal, Right.APPROVE, progress)
        rules = tuple(r.rule for r in review.terms.requirements if principal.is_among(r.approvers))
        request = request.with_review(
            approvals=(*review.approvals, Approval(principal.actor, rules))
        )
        said = remark("approved", rules=rules, missing=request.review.missing)
        if not request.review.missing:
            request = approved(request, progress.plan, policy, now)
        event = Event(Kind.APPROVED, said, principal.actor, {"digest": review.digest})
        return journal.save(tables, progress, request, now, event).request


def deny(context: Context, principal: Principal, request_id: int, why: str) -> Request:
    with acting_on(context, principal, "deny", request_id) as (tables, progress):
        _require_pending(progress.request)
        require_of(context, principal, Right.DENY, progress)
        reason = wording.shorten(journal.fit_to_keep(why, progress.plan), LONGEST_REASON)
        said = remark("denied_by", name=principal.name, reason=reason.rstrip("."))
        return _turn_down(tables, progress, State.DENIED, said, principal, context.now())


def withdraw(context: Context, principal: Principal, request_id: int) -> Request:
    with acting_on(context, principal, "withdraw", request_id) as (tables, progress):
        require_of(context, principal, Right.WITHDRAW, progress)
        if progress.request.is_open and progress.request.state is not State.PENDING:
            raise RefusalError("too_late_to_withdraw", request=request_id)
        _require_pending(progress.request)
        said = remark("withdrawn_by", name=principal.name)
        return _turn_down(tables, progress, State.WITHDRAWN, said, principal, context.now())


def _require_pending(request: Request) -> None:
    if request.state is not State.PENDING:
        raise RefusalError("not_pending", request=request.id, state=request.state)


def _turn_down(
    tables: Tables, progress: Progress, state: State, why: Remark, by: Principal, now: datetime
) -> Request:
    """One that came back for approval part way through has to be wound down in Airflow first."""
    if progress.has_loose_ends:
        request = progress.request.to(State.CANCELLING, ending=why).moved(now)
        event = Event(
            Kind.CANCELLING,
            remark("stopping", why=why, queued=len(progress.queued_in_batches)),
            by.actor,
        )
    else:
        request = progress.request.ended(state, now, why)
        event = Event(Kind(state), remark("ended"), by.actor)
    return journal.save(tables, progress, request, now, event).request
