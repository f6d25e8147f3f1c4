"""Commands that read the record: the audit log, and one request's report."""

import json
import sys
from zoneinfo import ZoneInfo

import click

from bot import wording
from bot.cli import wiring
from bot.parsing.dates import parse_period
from bot.store.audit import AuditFilter
from bot.views.json import tables
from bot.views.json.audit_export import FIELDS, exported
from bot.views.text.runbook import runbook
from bot.workflow.context import system_clock

REQUEST_NUMBER = click.IntRange(1, 10**9)


@click.group()
def audit() -> None:
    """Export or verify the audit log."""


@audit.command()
@click.option(
    "--format", "kind", type=click.Choice(["jsonl", "csv"], case_sensitive=False), default="jsonl"
)
@click.option("--request", type=REQUEST_NUMBER, metavar="N", help="Only this request.")
@click.option("--dag", help="Only this DAG.")
@click.option("--by", metavar="PERSON", help="Only this Slack member, by id or name.")
@click.option(
    "--dates", metavar="RANGE", help="Only these days in UTC, such as 2026-03 or 'last 7 days'."
)
def export(
    kind: str, request: int | None, dag: str | None, by: str | None, dates: str | None
) -> None:
    """Write events to standard output, oldest first."""
    span = parse_period(dates).resolve(ZoneInfo("UTC"), system_clock()) if dates else None
    wanted = AuditFilter(request, dag and dag.strip(), by and by.strip("<@> "), span)
    with wiring.records() as store:
        events = map(exported, store.audit.find(wanted))
        if kind == "csv":
            sys.stdout.writelines(tables.csv_lines(FIELDS, events))
        else:
            sys.stdout.writelines(json.dumps(event) + "\n" for event in events)


@audit.command()
@click.argument("head", required=False)
def verify(head: str | None) -> None:
    """Check the hash chain. With a HEAD from Slack, check too that the log still reaches it."""
    with wiring.records() as store:
        last = store.audit.verify(head)
    click.echo(
        f"The log is whole: {wording.count(last.seq, 'event')}, head {last.head}"
        if last
        else "The log is empty."
    )


@click.command()
@click.argument("number", type=REQUEST_NUMBER, metavar="N")
def report(number: int) -> None:
    """Write request N as a Markdown record for a runbook."""
    with wiring.records() as store:
        progress = store.requests.progress(number)
        click.echo(runbook(progress, list(store.audit.find(AuditFilter(number)))), nl=False)
