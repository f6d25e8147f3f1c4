"""Plans made from values alone, with no Airflow."""

from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from bot.dags.model import Abilities, Dag, Run, RunState, Task
from bot.planning.findings import review
from bot.parsing import parse_intent
from bot.planning.planner import build, pin
from bot.policy.rules import Policy
from bot.planning.snapshot import Profile, Snapshot, Surroundings
from bot.dags.source import SourceFacts
from bot.dags.timing import SERVER_DEFAULT, Timing
from bot.schedule import Timetable, parse_schedule

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
AIRFLOW_3 = Abilities("3.3.2", True, True, True, True, True)
AIRFLOW_2 = Abilities("2.11.2", False, False, False, False, False)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def run(date, state="success", **fields):
    return Run(date, utc(date), RunState(state), **fields)


def profile(rule="@daily", zone="UTC", kind="interval", **fields):
    """Each of `fields` goes to the Profile if it has one of that name, and else to its Dag."""
    schedule = parse_schedule(rule, Timetable(kind), ZoneInfo(zone))
    timing = Timing(schedule.zone, SERVER_DEFAULT, schedule, knows_intervals=True)
    own = {name: fields.pop(name) for name in ("abilities", "tasks") if name in fields}
    usual = Profile(AIRFLOW_3, Dag("d", rule, **fields), (Task("t"),), timing, SourceFacts(), "")
    return replace(usual, **own)


def plan(words, profile, runs=(), surroundings=None, **fields):
    scope = pin(parse_intent(f"d {words}"), "prod", profile, NOW)
    existing = {run.logical_date: run for run in runs}
    snapshot = Snapshot(profile, NOW, existing, **fields)
    return review(build(scope, snapshot, Policy()), snapshot, surroundings or Surroundings())


def said(plan, level=None):
    return "\n".join(f"{f.message} {f.advice}" for f in plan.findings if level in (None, f.level))
