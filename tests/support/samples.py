"""Plans, people and requests built by hand, for tests that need no Airflow."""

import tomllib
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from bot.cli import wiring
from bot.config import AirflowSettings, Config
from bot.dags.model import RunState
from bot.parsing.intent import Options
from bot.planning.plan import Action, Pace, Plan, PlannedRun, Scope
from bot.policy.rules import Person
from bot.requests.progress import Progress, RunRecord
from bot.requests.request import Request
from bot.schedule import Interval, Span
from bot.store.database import Store
from bot.workflow import filing
from bot.workflow.context import Context
from bot.workflow.drafts import Draft

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)
FIRST_RUN = datetime(2026, 3, 1, tzinfo=UTC)
DAY = timedelta(days=1)
POLICY = 'channel = "CBACKFILLS"\napprovers = ["SPLATFORM"]\n'
GROUPS = {"SPLATFORM": frozenset({"UAPPROVER", "UAPPROVER2"})}


def person(name):
    return Person(f"U{name.upper()}", name, GROUPS)


REQUESTER, APPROVER, APPROVER2 = map(person, ("requester", "approver", "approver2"))


def config(text=POLICY):
    return Config.model_validate(tomllib.loads(text))


def plan(dag_id="sales_etl", runs=3, *, over=None, conf=None, every=DAY, **changes):
    """New runs from 1 March 2026, or reruns of runs that are in the state `over`."""
    starts = [FIRST_RUN + n * every for n in range(runs)]
    action, prior = (Action.RERUN, RunState(over)) if over else (Action.CREATE, None)
    span = Span(FIRST_RUN, FIRST_RUN + runs * every - timedelta.resolution)
    built = Plan(
        scope=Scope("default", dag_id, span, Options(conf=conf)),
        tags=(),
        owners=(),
        schedule="`@daily`",
        zone_name="UTC",
        basis="The dates are Airflow's.",
        fingerprint="0" * 16,
        runs=tuple(
            PlannedRun(start, action, Interval(start, start + every), prior_state=prior)
            for start in starts
        ),
        pace=Pace(3, 100, canary=False, breaker=3),
    )
    return replace(built, **changes)


def progress(of, policy=POLICY, records=None, **changes):
    """A request for the Plan, outside any store."""
    request = Request(
        id=1,
        deployment=of.scope.deployment,
        dag_id=of.scope.dag_id,
        plan_id=1,
        digest=of.digest,
        requester=REQUESTER.id,
        requester_name=REQUESTER.name,
        reason="a test",
        terms=config(policy).terms_for(of),
        filed_at=NOW,
        expires_at=NOW + DAY,
        concurrency=of.pace.concurrency,
    )
    waiting = (RunRecord(run.logical_date, prior_state=run.prior_state) for run in of.touched)
    return Progress(replace(request, **changes), of, tuple(records or waiting))


def context(path, policy=POLICY, now=lambda: NOW, airflow_url="http://airflow.invalid"):
    """The use cases' view of the database at `path`. Nothing connects to Airflow until asked."""
    parsed = config(policy)
    airflows = dict.fromkeys(parsed.policies, AirflowSettings(airflow_url, airflow_url, token="t"))
    return Context(Store(path), wiring.deployments(parsed, airflows), now)


@contextmanager
def serving(path, policy=POLICY, now=lambda: NOW):
    """A `context` whose database has been set up."""
    built = context(path, policy, now)
    with built.store.serving():
        yield built


def file(within, of, by=REQUESTER, reason="a test"):
    terms = within.deployment(of.scope.deployment).policy.terms_for(of)
    return filing.file(within, by, Draft(0, of, terms), reason)
