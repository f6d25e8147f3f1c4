"""Holds all work on a deployment: at a person's word, or because the database was restored."""

from contextlib import suppress

from bot.policy.access import Right, Subject, authorize
from bot.policy.principal import Actor, Principal
from bot.remarks import remark
from bot.requests.events import BOT, Event, Kind
from bot.requests.progress import Progress
from bot.requests.request import GOING, Cause
from bot.store.database import Tables
from bot.store.requests import UnreadableRequestError
from bot.views.text.say import say
from bot.workflow import brakes, journal
from bot.workflow.access import refusals_recorded, require
from bot.workflow.context import Context, Deployment
from bot.workflow.refusal import RefusalError


def freeze(context: Context, principal: Principal, reason: str, env: str | None) -> list[str]:
    """Gives the deployments frozen: each that the person approves for."""

    def record(tables: Tables) -> None:
        for deployment in theirs:
            progresses = _open_on(tables, deployment)
            kept = journal.fit_to_keep(reason, *(progress.plan for progress in progresses))
            _freeze(context, tables, deployment, principal.actor, kept)
            for progress in progresses:
                tables.requests.save(brakes.applied(progress, progress.request))

    with refusals_recorded(context, principal, "freeze"):
        theirs, reason = _theirs(context, principal, "freeze", env), journal.checked_reason(reason)
    context.store.write_soon(record)
    with context.store.reading() as tables:
        frozen = [progress for deployment in theirs for progress in _open_on(tables, deployment)]
    for progress in frozen:
        brakes.apply(context, progress)
    return [deployment.name for deployment in theirs]


def thaw(context: Context, principal: Principal, env: str | None) -> list[str]:
    with refusals_recorded(context, principal, "thaw"), context.store.writing() as tables:
        theirs = _theirs(context, principal, "thaw", env)
        if not (thawed := [each for each in theirs if tables.operations.thaw(each.name)]):
            raise RefusalError("nothing_frozen")
        for each in thawed:
            event = Event(Kind.THAWED, remark("thawed", deployment=each.name), principal.actor)
            _announce(context, tables, each, event)
        return [each.name for each in thawed]


def hold_if_restored(context: Context) -> None:
    """A backup knows nothing of later cancels and freezes, so an approver has to look first."""
    with context.store.writing() as tables:
        if not tables.operations.is_restored():
            return
        why = remark("restored")
        for deployment in context.deployments.values():
            if not tables.operations.frozen_by(deployment.name):
                _freeze(context, tables, deployment, BOT, say(remark("restored_freeze")))
            for progress in _open_on(tables, deployment):
                if progress.request.unpaused_state in GOING:
                    request = progress.request.paused(Cause.DOUBT, why)
                    journal.save(tables, progress, request, context.now(), Event(Kind.HALTED, why))
        tables.operations.set_restored(False)


def _theirs(context: Context, principal: Principal, verb: str, env: str | None) -> list[Deployment]:
    require(principal, Right.LOOK, Subject())
    chosen = [context.deployment(env)] if env else context.deployments.values()
    subjects = [(each, Subject(tuple(each.policy.every_approver))) for each in chosen]
    theirs = [each for each, it in subjects if not authorize(principal, Right.FREEZE, it)]
    if not theirs:
        require(principal, Right.FREEZE, subjects[0][1], verb=verb)
    return theirs


def _open_on(tables: Tables, deployment: Deployment) -> list[Progress]:
    found = []
    for request in tables.requests.open():
        with suppress(UnreadableRequestError):
            if request.deployment == deployment.name:
                found.append(tables.requests.progress(request.id))
    return found


def _freeze(context: Context, tables: Tables, deployment: Deployment, by: Actor, why: str) -> None:
    tables.operations.freeze(deployment.name, by.name, why)
    said = remark("froze", deployment=deployment.name, reason=why)
    _announce(context, tables, deployment, Event(Kind.FROZEN, said, by))


def _announce(context: Context, tables: Tables, deployment: Deployment, event: Event) -> None:
    about = journal.About(deployment=deployment.name)
    journal.append(tables, event, context.now(), about, *deployment.policy.channels)
