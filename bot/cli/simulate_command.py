"""`backfill-bot simulate`."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any

import click

from bot.cli.quoting import as_typed
from bot.errors import UserError
from bot.parsing import Words
from bot.parsing.scenario import scenario_of
from bot.planning import simulate as simulator
from bot.planning.simulate import Scenario, Simulation
from bot.views.text.schedule_text import label, summary

MOST_SHOWN = 50
MOST_IN_JSON = 100_000
_CASE_FIELDS = {"range": ("from", "to"), "unpause": ("start_date", "now", "end_date")}


# The options go through Slack's parser, so that both places read them alike.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, type=click.UNPROCESSED, metavar="SCHEDULE [FROM [TO]]")
@click.option("--json", "as_json", is_flag=True, help='Print {"runs": [[start, end], ...]} in UTC.')
@click.option("--batch", is_flag=True, help="Answer one JSON case a line from standard input.")
def simulate(words: tuple[str, ...], as_json: bool, batch: bool) -> None:
    """Show the runs of a schedule, with no Airflow.

    \b
    backfill-bot simulate '0 6 * * *' 2026-03-01 2026-03-05
    backfill-bot simulate @hourly --start-date 2026-03-01 --now 2026-03-01T04:10

    \b
    --schedule TEXT           Cron, a preset or an interval, if not given first.
    --from DATE, --to DATE    The range, if not given after the schedule.
    --start-date DATE         Instead of a range: what would unpausing run?
    --now TIME                When it is unpaused. The default is the present.
    --end-date DATE           The DAG's end_date.
    --catchup, --no-catchup   The default is on in Airflow 2, off in 3.
    --timetable KIND          trigger (Airflow 3's default) or interval (2's).
    --timezone ZONE           The DAG's zone. The default is UTC.
    """
    now = datetime.now(UTC)
    if batch and words:
        raise UserError("`--batch` reads its cases from standard input and takes nothing else.")
    if batch:
        cases = click.open_file("-", encoding="utf-8-sig", errors="replace")
        for line in filter(str.strip, cases):
            click.echo(json.dumps(_answer(line, now)))
        return
    scenario = simulator.parse_scenario(as_typed(words), now)
    click.echo(json.dumps(_as_json(scenario)) if as_json else simulation_as_text(scenario))


def simulation_as_text(scenario: Scenario) -> str:
    return "\n\n".join("\n".join(_lines(simulation)) for simulation in simulator.simulate(scenario))


def _lines(simulation: Simulation) -> Iterator[str]:
    yield label(simulation)
    yield summary(simulation)
    for run in simulation.runs[:MOST_SHOWN]:
        ends = (end.astimezone(simulation.schedule.zone) for end in dict.fromkeys(run))
        local = " to ".join(end.isoformat(" ", "seconds") for end in ends)
        yield f"  ds {run.start:%Y-%m-%d}  {local}"
    if simulation.count > MOST_SHOWN:
        yield f"  and {simulation.count - MOST_SHOWN:,} more"


def _as_json(scenario: Scenario) -> dict[str, Any]:
    simulation, *others = simulator.simulate(scenario, most_listed=MOST_IN_JSON)
    if simulation.count > MOST_IN_JSON:
        raise UserError(
            f"That is {simulation.count:,} runs, and JSON lists at most {MOST_IN_JSON:,}. "
            "Shorten the range."
        )
    if others:
        click.echo(f"Assuming the defaults of {label(simulation)}.", err=True)
    return {"runs": [[f"{end:%Y-%m-%dT%H:%M:%SZ}" for end in run] for run in simulation.runs]}


def _answer(line: str, now: datetime) -> dict[str, Any]:
    try:
        return _as_json(scenario_of(_words_of(line), now))
    except UserError as error:
        return {"error": str(error)}


def _words_of(line: str) -> Words:
    """A case as the options that say the same."""
    try:
        case = json.loads(line)
    except (ValueError, RecursionError):
        case = None
    if not isinstance(case, dict):
        raise UserError("Each line must be one JSON object.")
    fields = _CASE_FIELDS.get(str(case.get("op")).strip().lower())
    if fields is None:
        raise UserError("`op` must be `range` or `unpause`.")
    names = ("schedule", *fields, "timetable", "timezone")
    # Other keys are the caller's own, but a misspelt field must not turn into a default.
    absent = {*names, "catchup"} - case.keys()
    for key in case.keys() - {*names, "catchup"}:
        if meant := get_close_matches(key.lower(), absent, n=1, cutoff=0.8):
            raise UserError(f"`{key}` is not a field. Did you mean `{meant[0]}`?")
    given = {name: case[name] for name in names if case.get(name) is not None}
    for name in (*names[:3], *given):
        if not isinstance(given.get(name), str) or not given[name].strip():
            raise UserError(f"The case needs `{name}` as a string.")
    flags = [("--" + name.replace("_", "-"), value) for name, value in given.items()]
    if isinstance(catchup := case.get("catchup"), bool):
        flags.append(("--catchup" if catchup else "--no-catchup", ""))
    elif catchup is not None:
        raise UserError("`catchup` must be `true` or `false`, without quotes.")
    return Words((), tuple(flags))
