"""Plans, people and requests built by hand, for tests that need no Airflow."""

import tomllib
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from bot.cli import wiring
from bot.config import AirflowSettings, Config
from bot.dags.fingerprint import Fingerprint
from bot.dags.model import RunState
from bot.dags.verdict import Verdict
from bot.parsing.intent import Options
from bot.planning.plan import Advice, Effect, Pace, Plan, Settings, Target
from bot.planning.scope import Scope
from bot.planning.step import Step
from bot.policy.principal import Principal
from bot.policy.terms import Labels
from bot.remarks import remark
from bot.requests.outcome import Outcome
from bot.requests.progress import Progress
from bot.requests.request import Filing, Request, Review, Times
from bot.requests.review import new_legs
from bot.schedule import Interval, Span
from bot.store.database import Store
from bot.workflow import filing
from bot.workflow.context import Context

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)
FIRST_RUN = datetime(2026, 3, 1, tzinfo=UTC)
DAY = timedelta(days=1)
POLICY = 'channel = "CBACKFILLS"\napprovers = ["SPLATFORM"]\n'
GROUPS = {"SPLATFORM": frozenset({"UAPPROVER", "UAPPROVER2"})}


def person(name):
    return Principal(f"U{name.upper()}", name, GROUPS)


REQUESTER, APPROVER, APPROVER2 = map(person, ("requester", "approver", "approver2"))


def config(text=POLICY):
    return Config.model_validate(tomllib.loads(text))


def plan(dag_id="sales_etl", runs=3, *, over=None, conf=None, every=DAY, **changes):
    """New runs from 1 March 2026, or reruns of runs that are in the state `over`.

    Each of `changes` goes to whichever of the DAG's labels, its pace or the Advice has that field.
    """

    def taken(kind):
        return {name: changes.pop(name) for name in kind.__dataclass_fields__ if name in changes}

    before = over and (Verdict.SUCCEEDED if over == "success" else Verdict.FAILED)
    steps = tuple(
        Step(
            dag_id=dag_id,
            date=start,
            interval=Interval(start, start + every),
            state=over and RunState(over),
            before=before,
        )
        for start in (FIRST_RUN + n * every for n in range(runs))
    )
    span = Span(FIRST_RUN, FIRST_RUN + runs * every - timedelta.resolution)
    pace = replace(Pace(3, 100, canary=False, breaker=3), **taken(Pace))
    target = Target(Labels(dag_id, **taken(Labels)), Fingerprint("@daily", "t", "t()"), "UTC", pace)
    basis = remark("basis", source="dry_run", origin="server")
    advice = Advice(remark("schedule", rule="@daily", kind="unknown"), basis, **changes)
    effect = Effect("default", (target,), Settings(conf), steps)
    return Plan((Scope("default", dag_id, span, Options(conf=conf)),), effect, advice)


def progress(of, policy=POLICY, outcomes=(), **changes):
    """A request for the Plan, outside any store."""
    request = Request(
        1,
        of.effect.deployment,
        Filing(REQUESTER.actor, changes.pop("reason", "a test"), NOW, "0badcafe"),
        Review(1, of.digest, config(policy).terms_for(of.works), NOW + DAY),
        new_legs(of),
        Times(moved=NOW),
    )
    waiting = Progress(replace(request, **changes), of, ()).with_outcomes(map(Outcome, of.steps))
    return waiting.with_outcomes(outcomes)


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
    return filing.file(within, by, of, reason).request
