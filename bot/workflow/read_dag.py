"""Reads what a DAG is like, whatever the range."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache, partial
from itertools import islice
from typing import TypeVar, TypeVarTuple
from zoneinfo import ZoneInfo

from bot.airflow import Airflow, Backfills, ForbiddenError, NotFoundError
from bot.dags.fingerprint import fingerprint
from bot.dags.forecast import Forecast, forecast
from bot.dags.model import ALL_TIME, Dag, Run
from bot.dags.profile import Profile
from bot.dags.source import inspect_source
from bot.dags.timing import Probe, Timing, ZoneOrigin, establish, probe_spans, read_rule
from bot.schedule import Span
from bot.workflow.context import Deployment

HISTORY = 25
# How many manual runs to look past for the scheduler's last one.
DEEPEST_SEARCH = 2000
# Runs from this long ago show a zone's offset in the other seasons.
SEASONS = (timedelta(days=120), timedelta(days=240))

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_inspect = lru_cache(maxsize=256)(inspect_source)


def read_profile(deployment: Deployment, dag_id: str, now: datetime) -> Profile:
    airflow = deployment.airflow
    with ThreadPoolExecutor() as pool:
        tasks = pool.submit(airflow.tasks, dag_id)
        source = pool.submit(lambda: if_shown(airflow.source, dag_id))
        dag = airflow.dag(dag_id)
        latest = pool.submit(nearest_runs, airflow, dag, ALL_TIME, newest_first=True)
        code = source.result()
        probe = if_shown(_probe, deployment, dag, code, now)
    facts = _inspect(code, dag_id) if code else None
    settings = deployment.policy.settings_for(dag_id)
    history = latest.result()
    if airflow.backfills is None and len(history) == HISTORY:
        history += _from_other_seasons(airflow, dag, history[0].logical_date or now)
    timing = establish(
        dag,
        candidates=[
            *([Timing(settings.timezone, ZoneOrigin.CONFIG)] if settings.timezone else ()),
            *(Timing(ZoneInfo(name), ZoneOrigin.SOURCE) for name in (facts.zones if facts else ())),
            Timing(ZoneInfo(dag.server_zone), ZoneOrigin.SERVER),
        ],
        timetable=settings.timetable,
        history=history,
        probe=probe,
    )
    identity = fingerprint(dag, tasks.result(), code)
    return Profile(airflow.abilities, dag, tasks.result(), timing, facts, identity, latest.result())


def find_profile(deployment: Deployment, typed: str, now: datetime) -> Profile:
    """For a name that a person typed."""
    try:
        return read_profile(deployment, typed, now)
    except NotFoundError:
        return read_profile(deployment, deployment.catalog.meant_by(typed), now)


def nearest_runs(
    airflow: Airflow, dag: Dag, span: Span, *, newest_first: bool, most: int = HISTORY
) -> tuple[Run, ...]:
    return tuple(islice(airflow.runs(dag, span, newest_first=newest_first, page_size=most), most))


def oldest_run(airflow: Airflow, dag: Dag) -> Run | None:
    return next(iter(nearest_runs(airflow, dag, ALL_TIME, newest_first=False, most=1)), None)


def run_before(airflow: Airflow, dag: Dag, date: datetime) -> Run | None:
    runs = nearest_runs(airflow, dag, Span(ALL_TIME.first, date), newest_first=True, most=2)
    return next((run for run in runs if run.logical_date != date), None)


def if_present(read: Callable[[*Arguments], T], *arguments: *Arguments) -> T | None:
    try:
        return read(*arguments)
    except NotFoundError:
        return None


def if_shown(read: Callable[[*Arguments], T], *arguments: *Arguments) -> T | None:
    """For what the bot can do without: None if Airflow withholds it or does not have it."""
    try:
        return if_present(read, *arguments)
    except ForbiddenError:
        return None


def _from_other_seasons(airflow: Airflow, dag: Dag, newest: datetime) -> tuple[Run, ...]:
    spans = (Span(newest - 2 * max(SEASONS), newest - ago) for ago in SEASONS)
    found = (nearest_runs(airflow, dag, span, newest_first=True, most=3) for span in spans)
    return tuple(run for runs in found for run in runs)


def _probe(deployment: Deployment, dag: Dag, code: str | None, now: datetime) -> Probe | None:
    backfills, rule = deployment.airflow.backfills, read_rule(dag)
    if not (backfills and dag.backfillable and rule and isinstance(rule.rule, str)):
        return None
    spans = probe_spans(rule, now)
    # A zone that the file imports can change while the file stays the same.
    key = hash(code), dag.schedule, dag.version, dag.start_date, spans
    known_for, probe = deployment.probed.get(dag.id, ("", None))
    if known_for != key:
        with ThreadPoolExecutor() as pool:
            listings = pool.map(partial(backfills.dry_run, dag.id), spans)
            dates = [date for listing in listings for date in listing]
        probe = Probe(spans, dates, _lag(backfills, dag, dates[0]) if dates else timedelta())
        deployment.probed[dag.id] = key, probe
    return probe


def _lag(backfills: Backfills, dag: Dag, date: datetime) -> timedelta:
    """A trigger timetable with an `interval` looks like any other, until asked for one date."""
    width = dag.next_run.end - dag.next_run.start if dag.next_run else timedelta()
    is_by_tick = width and date in backfills.dry_run(dag.id, Span(date + width, date + width))
    return width if is_by_tick else timedelta()


def read_forecast(airflow: Airflow, profile: Profile, now: datetime) -> Forecast:
    recent = list(profile.latest)
    if len(recent) == HISTORY and not any(run.automated for run in recent):
        recent = []
        for run in islice(airflow.runs(profile.dag, ALL_TIME, newest_first=True), DEEPEST_SEARCH):
            recent.append(run)
            if run.automated:
                break
    # A partition can lie any number of ticks from the run that fills it.
    schedule = profile.timing.schedule if profile.is_calculable else None
    dag = replace(profile.dag, start_date=profile.start_date, end_date=profile.end_date)
    return forecast(dag, profile.timing.zone, schedule, recent, now)
