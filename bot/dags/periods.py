"""DAGs that have no schedule, and take their dates as params."""

import re
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from bot.dags.profile import Profile
from bot.schedule import Interval, Timetable, parse_schedule

DATE_NAME = re.compile(r"\{\{\s*(ds|ds_nodash|data_interval_start|data_interval_end)\s*\}\}")


def following(profile: Profile, every: str) -> Profile:
    """The DAG as if it had that schedule. Airflow does not know of it, so cannot backfill it."""
    schedule = parse_schedule(every, Timetable.INTERVAL, profile.timing.zone)
    return replace(
        profile,
        abilities=replace(profile.abilities, native_backfills=False, conf_on_reruns=False),
        dag=replace(profile.dag, schedule=every, allows_backfills=True),
        timing=replace(profile.timing, schedule=schedule, knows_intervals=True),
    )


def with_dates(value: Any, period: Interval, zone: tzinfo) -> Any:
    """A JSON value with the period in place of the date names. Nothing is evaluated."""
    match value:
        case dict():
            return {key: with_dates(part, period, zone) for key, part in value.items()}
        case list():
            return [with_dates(part, period, zone) for part in value]
        case str():
            start, end = (moment.astimezone(zone) for moment in period)
            dates = {
                "ds": f"{start:%Y-%m-%d}",
                "ds_nodash": f"{start:%Y%m%d}",
                "data_interval_start": start.isoformat(),
                "data_interval_end": end.isoformat(),
            }
            return DATE_NAME.sub(lambda name: dates[name[1]], value)
    return value
