"""Turns a Plan into a request."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from bot.errors import UserError
from bot.planning.draft import Draft
from bot.planning.plan import Plan
from bot.policy.access import Right, Subject
from bot.policy.principal import Principal
from bot.remarks import remark
from bot.requests.events import Event, Kind
from bot.requests.outcome import Outcome
from bot.requests.progress import Progress
from bot.requests.request import Filing, Request, Review, Times
from bot.requests.review import approved, new_legs
from bot.views.text.say import advise
from bot.workflow import drafts, journal
from bot.workflow.access import refusals_recorded, require
from bot.workflow.context import Context
from bot.workflow.refusal import RefusalError


class OutdatedPreviewError(RefusalError):
    def __init__(self, fresh: Draft) -> None:
        super().__init__("outdated_preview")
        self.fresh = fresh


def file_previewed(
    context: Context, principal: Principal, draft_id: int, reason: str, after: Sequence[int] = ()
) -> Progress:
    """File what a person saw some time ago, provided that it is still what would be done."""
    seen = drafts.recall(context, principal, draft_id)
    fresh = drafts.draft(context, principal, seen.plan.scope)
    if fresh.plan.digest != seen.plan.digest:
        raise OutdatedPreviewError(fresh)
    steps = tuple(replace(step, after=tuple(after)) for step in fresh.plan.steps)
    return file(context, principal, fresh.plan.with_effect(steps=steps), reason)


def file_upstream_first(
    context: Context, principal: Principal, draft_ids: Sequence[int], reason: str
) -> dict[str, Progress | str]:
    """File several previews, each to start once those of the DAGs upstream have succeeded.

    Gives each DAG's request, or why it was not filed.
    """
    recalled = (drafts.recall(context, principal, draft_id) for draft_id in draft_ids)
    by_dag = {draft.plan.scope.dag_id: draft for draft in recalled}
    upstream = {
        name: set(draft.plan.advice.waits_for) & (by_dag.keys() - {name})
        for name, draft in by_dag.items()
    }
    for name, draft in by_dag.items():
        for dependent in draft.plan.advice.dependents:
            upstream.get(dependent.dag_id, set()).add(name)
    try:
        order = list(TopologicalSorter(upstream).static_order())
    except CycleError as cycle:
        raise RefusalError("dags_in_a_cycle", dags=sorted(set(cycle.args[1]))) from None
    results: dict[str, Progress | str] = {}
    for name in order:
        before = [results[other] for other in sorted(upstream[name])]
        after = [filed.request.id for filed in before if isinstance(filed, Progress)]
        try:
            if len(after) < len(before):
                raise RefusalError("upstream_not_filed")
            results[name] = file_previewed(context, principal, by_dag[name].id, reason, after)
        except UserError as error:
            results[name] = str(error)
    return results


def file(context: Context, principal: Principal, plan: Plan, reason: str) -> Progress:
    deployment, dag_id, now = plan.effect.deployment, plan.scope.dag_id, context.now()
    policy = context.deployment(deployment).policy
    reason = journal.fit_to_keep(journal.checked_reason(reason), plan)
    with (
        refusals_recorded(context, principal, "file a request", dag_id=dag_id),
        context.store.writing() as tables,
    ):
        terms = policy.terms_for(plan.works)
        require(principal, Right.FILE, Subject(rules=terms.requirements if terms else ()))
        assert terms, "Nobody may file where there are no approvers"
        for block in plan.blocks:
            raise RefusalError("plan_blocked", finding=block.remark, advice=advise(block.remark))
        for other in tables.requests.open_on(deployment, dag_id):
            if (other.filing.by.id, other.review.digest) == (principal.id, plan.digest):
                raise RefusalError("already_filed", request=other.id)
        request = Request(
            tables.requests.next_id(),
            deployment,
            Filing(principal.actor, reason, now, secrets.token_hex(4)),
            Review(tables.plans.add(plan, principal.id), plan.digest, terms, now + policy.lifetime),
            new_legs(plan),
            Times(moved=now),
        )
        said = remark("requested", reason=reason)
        events = [Event(Kind.REQUESTED, said, principal.actor, {"reason": reason})]
        if not request.review.missing:
            request = approved(request, plan, policy, now)
            events.append(Event(Kind.APPROVED, remark("needs_no_approval")))
        progress = Progress(request, plan, ()).with_outcomes(map(Outcome, plan.steps))
        journal.save(tables, progress, request, now, *events)
        tables.requests.save_outcomes(request.id, progress.outcomes)
        return progress
