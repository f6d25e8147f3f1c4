"""The question put to `simulate`: a schedule, with a range or a start date."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from bot.errors import UserError
from bot.parsing.dates import parse_period, period_between, read_time
from bot.parsing.words import Grammar, Takes, Words, read_words
from bot.schedule import Span, Timetable, parse_schedule, parse_zone

GRAMMAR = Grammar(
    dict.fromkeys(("--schedule", "--from", "--to", "--start-date", "--end-date"), Takes.PHRASE)
    | {"--now": Takes.PHRASE, "--timezone": Takes.WORD, "--timetable": Takes.WORD}
    | dict.fromkeys(("--catchup", "--no-catchup"), Takes.NOTHING),
    aliases={
        "--start": "--start-date",
        "--from-date": "--from",
        "--to-date": "--to",
        "--tz": "--timezone",
        "--zone": "--timezone",
    },
)
_CRON_FIELDS = 5
_USAGE = (
    "Give a schedule with a range, as in `@daily 2026-03-01 2026-03-05`, or with a start date, "
    "as in `0 * * * * --start-date 2026-03-01 --now 2026-03-01T04:10`."
)


@dataclass(frozen=True)
class Unpause:
    """A DAG that has never run is switched on at `now`."""

    start_date: datetime
    now: datetime
    end_date: datetime | None = None


@dataclass(frozen=True)
class Scenario:
    """`timetable` and `catchup` are None where they are left to Airflow's defaults."""

    rule: str | timedelta
    zone: ZoneInfo
    when: Span | Unpause
    timetable: Timetable | None = None
    catchup: bool | None = None


def parse_scenario(text: str, now: datetime) -> Scenario:
    """Read `SCHEDULE FROM [TO] [options]` or `SCHEDULE --start-date DATE [options]`."""
    # In a DAG file it is `catchup=False`, and people write it that way here too.
    text = re.sub(r"(?i)(?<![^\s`])\W{0,2}catchup[= ](?:false|off|no)\b", "--no-catchup", text)
    text = re.sub(r"(?i)(?<![^\s`])\W{0,2}catchup[= ](?:true|on|yes)\b", "--catchup", text)
    return scenario_of(read_words(text, GRAMMAR), now)


def scenario_of(words: Words, now: datetime) -> Scenario:
    zone = parse_zone(words.get("--timezone") or "UTC")
    schedule, dates = _schedule_and_dates(words)
    rule = parse_schedule(schedule, Timetable.TRIGGER, zone).rule
    first, last = words.get("--from"), words.get("--to")
    is_range = bool(dates or first or last)
    when: Span | Unpause
    if is_range and any(map(words.has, ("--start-date", "--end-date", "--now"))):
        raise UserError(f"A range goes without `--start-date`, `--end-date` and `--now`. {_USAGE}")
    if dates and not (first or last):
        when = parse_period(dates).resolve(zone, now)
    elif first and not dates:
        when = period_between(first, last or first).resolve(zone, now)
    elif start := words.get("--start-date"):
        when = _unpause(start, words, zone, now)
    else:
        raise UserError(_USAGE)
    catchup = words.choice("--catchup", "--no-catchup")
    return Scenario(rule, zone, when, _timetable(words.get("--timetable")), catchup)


def _schedule_and_dates(words: Words) -> tuple[str, str]:
    plain = words.positional
    if schedule := words.get("--schedule"):
        return schedule, " ".join(plain)
    if not plain:
        raise UserError(_USAGE)
    if " " in plain[0]:
        size = 1
    elif (words.has("--from") or words.has("--start-date")) and _is_schedule(" ".join(plain)):
        size = len(plain)
    else:
        fitting = (n for n in range(_CRON_FIELDS, 0, -1) if _is_schedule(" ".join(plain[:n])))
        size = next(fitting, _CRON_FIELDS if re.match(r"\*|\d+(?![a-z\d])", plain[0]) else 1)
    return " ".join(plain[:size]), " ".join(plain[size:])


def _is_schedule(text: str) -> bool:
    try:
        parse_schedule(text, Timetable.TRIGGER, ZoneInfo("UTC"))
    except UserError:
        return False
    return True


def _unpause(start: str, words: Words, zone: ZoneInfo, now: datetime) -> Unpause:
    def span(text: str, day: date) -> Span:
        """A time of day on its own falls on `day`."""
        dated = f"{day} {text}" if read_time(text.lower()) is not None else text
        return parse_period(dated).resolve(zone, now)

    start_date = span(start, now.astimezone(zone).date()).first
    day = start_date.astimezone(zone).date()
    unpause = Unpause(start_date, span(words.get("--now") or "now", day).first)
    if end := words.get("--end-date"):
        # As in a DAG file, a bare `end_date` is the midnight at which that day begins.
        unpause = replace(unpause, end_date=span(end, day).first)
    return unpause


def _timetable(text: str | None) -> Timetable | None:
    if text is None:
        return None
    for timetable in Timetable:
        if timetable in text.lower():
            return timetable
    raise UserError(
        "`--timetable` is `trigger` (a run at each tick, Airflow 3's default) or `interval` "
        "(a run when each data interval ends, Airflow 2's default)."
    )
