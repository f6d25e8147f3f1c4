"""What a schedule would run, worked out with no Airflow."""

from dataclasses import dataclass
from itertools import islice

from bot.parsing.scenario import Scenario, Unpause, parse_scenario
from bot.schedule import (
    Interval,
    Schedule,
    Span,
    Timetable,
    count_due,
    count_runs,
    runs_due,
    runs_in,
)

__all__ = ["Scenario", "Simulation", "Unpause", "parse_scenario", "simulate"]

MOST_LISTED = 10_000
_DEFAULTS = {3: (Timetable.TRIGGER, False), 2: (Timetable.INTERVAL, True)}


@dataclass(frozen=True)
class Simulation:
    # The Airflow whose defaults these are, where the two differ.
    major: int | None
    when: Span | Unpause
    schedule: Schedule
    # None for a range, on which catchup has no bearing.
    catchup: bool | None
    count: int
    # The earliest runs only, where there are too many to list.
    runs: tuple[Interval, ...]


def simulate(scenario: Scenario, *, most_listed: int = MOST_LISTED) -> tuple[Simulation, ...]:
    """One, or Airflow 3's and then Airflow 2's where their defaults differ."""
    chosen = True if isinstance(scenario.when, Span) else scenario.catchup
    versions = {
        (scenario.timetable or timetable, catchup if chosen is None else chosen): version
        for version, (timetable, catchup) in _DEFAULTS.items()
    }
    return tuple(
        _simulation(scenario, *settings, version if len(versions) > 1 else None, most_listed)
        for settings, version in versions.items()
    )


def _simulation(
    scenario: Scenario, timetable: Timetable, catchup: bool, major: int | None, most: int
) -> Simulation:
    schedule, when = Schedule(scenario.rule, timetable, scenario.zone), scenario.when
    if isinstance(when, Span):
        runs = tuple(islice(runs_in(schedule, when), most))
        return Simulation(major, when, schedule, None, count_runs(schedule, when), runs)
    count = count_due(schedule, catchup=catchup, **vars(when))
    runs = tuple(islice(runs_due(schedule, catchup=catchup, **vars(when)), most))
    return Simulation(major, when, schedule, catchup, count, runs)
