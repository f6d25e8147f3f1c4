"""Planned runs against those that Airflow then makes, over many drawn combinations.

The DAGs stay paused, so a backfill makes its runs and nothing executes them.
"""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from random import Random
from urllib.parse import quote
from zoneinfo import ZoneInfo

from bot.parsing import parse_intent
from bot.schedule import Span, Timetable, parse_schedule, runs_in
from bot.views.text.plan_text import action, basis
from bot.workflow.make_plan import make_plan, scope_of
from tests.support.previews import add_dags, at, deployment_of, hidden, imported

START = datetime(2023, 1, 1, 1)  # noqa: DTZ001 - a wall time, in each DAG's own zone
DELTA_TRIGGER = imported("airflow.timetables.trigger", "DeltaTriggerTimetable")
SCHEDULES = [
    ("0 0 * * *", "interval", "Asia/Tokyo"),
    ("0 0 * * *", "trigger", "America/Santiago"),
    ("30 2 * * *", "trigger", "America/New_York"),
    ("30 1 * * *", "interval", "America/New_York"),
    ("30 2 * * *", "interval", "Europe/Berlin"),
    ("15 1,2,3 * * *", "trigger", "Europe/London"),
    ("0 */12 * * *", "interval", "Australia/Lord_Howe"),
    ("0 9 * * MON-FRI", "interval", "Asia/Kathmandu"),
    ("45 23 * * *", "trigger", "Pacific/Auckland"),
    ("0 6 1,L * 0", "trigger", "UTC"),
    ("10h", "interval", "Europe/Berlin"),
    ("24h", "interval", "America/New_York"),
    ("17h", "trigger", "Asia/Kolkata"),
]
# The days on which those zones' clocks change, a leap day and a year's end.
DAYS = "2024-02-29 2024-03-10 2024-03-31 2024-09-08 2024-10-06 2024-12-31 2025-10-26 2025-11-02"


def arguments(rule, kind, zone, is_named):
    start_date = (at if is_named else hidden)(START.isoformat(), zone)
    tz = f"{start_date}.timezone"
    schedule = {
        (False, "trigger"): f"CronTriggerTimetable({rule!r}, timezone={tz})",
        (False, "interval"): f"CronDataIntervalTimetable({rule!r}, {tz})",
        (True, "trigger"): f"{DELTA_TRIGGER}(timedelta(hours={rule[:-1]}))",
        (True, "interval"): f"DeltaDataIntervalTimetable(timedelta(hours={rule[:-1]}))",
    }[rule.endswith("h"), kind]
    paused = {"end_date": None, "is_paused_upon_creation": True}
    return {"schedule": schedule, "start_date": start_date, **paused}


def draw_range(random, day, zone):
    """As typed, and the instants that it means."""
    first, last = day - timedelta(random.randint(0, 1)), day + timedelta(random.randint(0, 1))
    ends = datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone)
    typed = f"{first} {last}"
    if random.random() < 0.25:
        ends = ends[0] - timedelta(hours=12), datetime.combine(last, time(12), zone)
        typed = " ".join(f"{end:%Y-%m-%dT%H:%M}" for end in ends)
    return typed, Span(*(end.astimezone(UTC) for end in ends))


def add_run(dag, run, state):
    start, end = (moment.isoformat() for moment in run)
    body = {"logical_date": start, "data_interval_start": start, "data_interval_end": end}
    made = dag.lab.call("POST", f"/dags/{dag}/dagRuns", json=body)
    if state != "queued":
        path = f"/dags/{dag}/dagRuns/{quote(made['dag_run_id'], safe='')}"
        dag.lab.call("PATCH", path, json={"state": state})


def backfill(dag, span, mode):
    """The interval of each run that Airflow's own backfill makes or clears, by logical date."""
    first, last = span.first.isoformat(), span.last.isoformat()
    body = {"dag_id": dag.id, "from_date": first, "to_date": last, "reprocess_behavior": mode}
    made = dag.lab.call("POST", "/backfills", json=body, also=422)
    within = {"logical_date_gte": first, "logical_date_lte": last, "run_type": "backfill"}
    runs = dag.lab.listing(f"/dags/{dag}/dagRuns", "dag_runs", **within)
    if "id" in made:
        dag.lab.call("PUT", f"/backfills/{made['id']}/cancel", also=409)
    keys = ("logical_date", "data_interval_start", "data_interval_end")
    stamps = ([datetime.fromisoformat(run[key]) for key in keys] for run in runs)
    return {logical: (start, end) for logical, start, end in stamps}


def test_the_planned_runs_are_those_that_airflow_then_makes(lab, rig):
    random, seen = Random(7), Counter()
    # Nothing but its source can tell the zone of a fixed interval.
    named = [rule.endswith("h") or random.random() < 0.7 for rule, _, _ in SCHEDULES]
    wanted = {f"drawn{n}": arguments(*s, named[n]) for n, s in enumerate(SCHEDULES)}
    dags, deployment = vars(add_dags(lab, **wanted)).values(), deployment_of(rig)

    for dag, (rule, kind, name) in zip(dags, SCHEDULES, strict=True):
        zone = ZoneInfo(name)
        schedule = parse_schedule(rule, Timetable(kind), zone)
        for day in map(date.fromisoformat, DAYS.split()):
            typed, span = draw_range(random, day, zone)
            if isinstance(schedule.rule, timedelta):
                to_grid = (START.replace(tzinfo=zone) - span.first) % schedule.rule
                span = Span(span.first + to_grid, span.last)
            existing = [run for run in runs_in(schedule, span) if random.random() < 0.35][:2]
            for run in existing:
                add_run(dag, run, random.choice(["success", "failed", "failed", "queued"]))
            mode = random.choice(["none", "failed", "completed"])
            command, now = f"{dag} {typed} --reprocess-behavior {mode}", datetime.now(UTC)

            scope, profile = scope_of(deployment, parse_intent(command), now)
            plan = make_plan(deployment, scope, now, profile=profile)

            made = backfill(dag, span, mode)
            assert {step.date: step.interval for step in plan.steps} == made, command
            assert {s.date for s in plan.steps if not s.is_new} == made.keys() & dict(existing), (
                command
            )
            assert "confirmed by Airflow's dry run" in basis(plan), command
            seen.update(
                ["combinations", *(getattr(run, "why", None) or action(run) for run in plan.runs)]
            )

    assert seen["combinations"] >= 100
    assert seen["create"] > 100
    assert len(seen) == 6, "Each of create, rerun and the three skips should have come up"
