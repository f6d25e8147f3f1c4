"""Finds the runs that are missing or have failed."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bot.dags.model import ALL_TIME
from bot.errors import UserError
from bot.parsing.dates import Period
from bot.parsing.intent import Intent, Options, Reprocess
from bot.planning.draft import Draft, Outage
from bot.policy.principal import Principal
from bot.schedule import Span
from bot.workflow.access import require_member
from bot.workflow.context import Context
from bot.workflow.drafts import draft, recall
from bot.workflow.make_plan import scope_of
from bot.workflow.read_dag import oldest_run
from bot.workflow.refusal import RefusalError

MOST_DAGS = 40
DAGS_AT_ONCE = 4


def gaps(
    context: Context,
    principal: Principal,
    dag_id: str,
    period: Period,
    env: str | None,
    options: Options,
) -> Draft:
    require_member(context, principal, "gaps")
    deployment, now = context.deployment(env), context.now()
    intent = Intent(dag_id, period, options=replace(options, reprocess=Reprocess.FAILED), mend=True)
    scope, profile = scope_of(deployment, intent, now)
    # What the scheduler was never meant to run is no gap.
    first = max(scope.span.first, profile.start_date or ALL_TIME.first)
    last = min(scope.span.last, profile.end_date or ALL_TIME.last)
    if not (profile.dag.schedule or scope.options.every):
        return draft(context, principal, scope, profile)
    if first > last:
        raise RefusalError("outside_dag_dates", period=str(period), dag=scope.dag_id)
    oldest = oldest_run(deployment.airflow, profile.dag)
    scope = replace(scope, span=Span(first, last), known_from=oldest.date if oldest else now)
    return draft(context, principal, scope, profile)


def with_unknown(context: Context, principal: Principal, draft_id: int) -> Draft:
    """The same gaps, taking dates from before Airflow's history to be missing too."""
    scope = recall(context, principal, draft_id).plan.scope
    return draft(context, principal, replace(scope, known_from=None))


def outage(
    context: Context,
    principal: Principal,
    tag: str,
    period: Period,
    env: str | None,
    options: Options,
) -> Outage:
    require_member(context, principal, "gaps")
    dags = context.deployment(env).catalog.current()
    tagged = [dag.id for dag in dags if tag.lower() in map(str.lower, dag.tags)]
    if not tagged:
        raise RefusalError(
            "no_such_tag", tag=tag, known=sorted({t for dag in dags for t in dag.tags})
        )
    if len(tagged) > MOST_DAGS:
        raise RefusalError("too_many_dags", count=f"{len(tagged):,}", most=MOST_DAGS)
    with ThreadPoolExecutor(DAGS_AT_ONCE) as pool:
        looks = {
            name: pool.submit(gaps, context, principal, name, period, env, options)
            for name in tagged
        }
    drafts, problems = [], {}
    for name, look in looks.items():
        try:
            drafts.append(look.result())
        except UserError as error:
            problems[name] = str(error)
    return Outage(tag, period, tuple(drafts), problems)
