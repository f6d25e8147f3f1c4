"""Previews, and what their buttons do with them."""

from collections.abc import Callable
from dataclasses import replace

from bot.dags.profile import Profile
from bot.parsing.intent import ClearScope, Intent, Options, Reprocess
from bot.planning.draft import Draft
from bot.planning.plan import Plan
from bot.planning.scope import Scope
from bot.policy.principal import Principal
from bot.requests.outcome import Outcome, Phase
from bot.schedule import Span
from bot.workflow.access import require_member
from bot.workflow.context import Context
from bot.workflow.make_plan import make_plan, scope_of
from bot.workflow.refusal import RefusalError


def preview(context: Context, principal: Principal, intent: Intent, verb: str = "preview") -> Draft:
    require_member(context, principal, verb)
    return draft(
        context, principal, *scope_of(context.deployment(intent.env), intent, context.now())
    )


def draft(
    context: Context, principal: Principal, scope: Scope, profile: Profile | None = None
) -> Draft:
    plan = make_plan(
        context.deployment(scope.deployment), scope, context.now(), context.store, profile
    )
    with context.store.writing() as tables:
        draft_id = tables.plans.add(plan, principal.id, drafted_at=context.now())
    return _with_terms(context, draft_id, plan)


def recall(context: Context, principal: Principal, draft_id: int) -> Draft:
    require_member(context, principal, "preview")
    with context.store.reading() as tables:
        return _with_terms(context, draft_id, tables.plans.draft(draft_id, principal.id))


def remedied(context: Context, principal: Principal, draft_id: int, finding: int) -> Draft:
    """The same preview, with the options that one of its findings offers."""
    plan = recall(context, principal, draft_id).plan
    options = plan.advice.findings[finding].remedy or plan.scope.options
    mend = plan.scope.mend and options.reprocess is not Reprocess.COMPLETED
    return draft(context, principal, replace(plan.scope, options=options, mend=mend))


def retry(
    context: Context, principal: Principal, request_id: int, amend: Callable[[Options], Options]
) -> Draft:
    """A preview of what a request left undone. A run that failed is mended, not repeated."""
    require_member(context, principal, "retry", request_id)
    with context.store.reading() as tables:
        progress = tables.requests.progress(request_id)
    if progress.request.is_open:
        raise RefusalError("still_open", request=request_id, state=progress.request.state)
    scope = progress.plan.scope
    if not (left := [each for each in progress.left if each.step.dag_id == scope.dag_id]):
        raise RefusalError("nothing_to_retry", request=request_id)
    tasks = tuple(sorted({task for each in left for task in each.step.tasks or ()}))
    options = replace(scope.options, tasks=tasks, pattern=None) if scope.clear else scope.options
    again = Scope(
        scope.deployment,
        scope.dag_id,
        Span.covering([each.step.date for each in left]),
        amend(replace(options, reprocess=Reprocess.FAILED)),
        clear=scope.clear and ClearScope(only_failed=scope.clear.only_failed),
        mend=True,
        creates=scope.creates,
        only=tuple(sorted(each.step.key for each in left)),
        redo=tuple(sorted(each.step.key for each in left if _is_redone(each, scope))),
    )
    return draft(context, principal, again)


def _is_redone(outcome: Outcome, scope: Scope) -> bool:
    """Whether mending would not do: the run may look sound, and still lack what was asked for."""
    if outcome.flaw:
        return True
    was_for_successes = scope.clear or outcome.step.repeats_all
    return bool(was_for_successes) and outcome.phase is not Phase.FAILED


def _with_terms(context: Context, draft_id: int, plan: Plan) -> Draft:
    policy = context.deployment(plan.effect.deployment).policy
    return Draft(draft_id, plan, policy.terms_for(plan.works))
