"""The one function that decides who may do what."""

from dataclasses import dataclass
from enum import Enum, auto

from bot.policy.principal import Actor, Principal
from bot.policy.terms import Requirement
from bot.remarks import Remark, remark


class Right(Enum):
    LOOK = auto()
    FILE = auto()
    APPROVE = auto()
    DENY = auto()
    WITHDRAW = auto()
    # Pause, resume, throttle or cancel.
    STEER = auto()
    # Resume what the bot itself has paused.
    OVERRIDE = auto()
    FREEZE = auto()


@dataclass(frozen=True)
class Subject:
    """What is acted on: a Plan's rules, a request, or with only `approvers` a deployment."""

    approvers: tuple[str, ...] = ()
    # Those that are not met yet.
    rules: tuple[Requirement, ...] = ()
    requester: Actor | None = None
    approved_by: tuple[str, ...] = ()


def authorize(principal: Principal, right: Right, subject: Subject) -> Remark | None:
    """Why not, or None if they may."""
    if principal.barred:
        return principal.barred
    is_requester = subject.requester is not None and subject.requester.id == principal.id
    is_approver = principal.is_among(subject.approvers)
    requester = subject.requester and subject.requester.name
    match right:
        case Right.FILE:
            return _to_file(principal, subject)
        case Right.APPROVE if is_requester:
            return remark("own_approval")
        case Right.APPROVE if principal.id in subject.approved_by:
            return remark("already_approved")
        case Right.APPROVE if not any(principal.is_among(r.approvers) for r in subject.rules):
            return remark("not_an_approver", rules=[each.rule for each in subject.rules])
        case Right.DENY if is_requester:
            return remark("own_denial")
        case Right.DENY if not is_approver:
            return remark("not_an_approver", rules=[each.rule for each in subject.rules])
        case Right.WITHDRAW if not is_requester:
            return remark("not_the_requester", requester=requester)
        case Right.STEER if not (is_requester or is_approver):
            return remark("may_not_steer", requester=requester)
        case Right.OVERRIDE if is_requester or not is_approver:
            return remark("may_not_override")
        case Right.FREEZE if not is_approver:
            return remark("may_not_freeze")
    return None


def _to_file(principal: Principal, subject: Subject) -> Remark | None:
    if not subject.rules:
        return remark("no_approvers")
    for needed in subject.rules:
        if needed.requesters and not principal.is_among(needed.requesters):
            return remark("not_a_requester", rule=needed.rule)
        if len(principal.expand(needed.approvers) - {principal.id}) < needed.approvals:
            return remark("too_few_approvers", rule=needed.rule, approvals=needed.approvals)
    return None
