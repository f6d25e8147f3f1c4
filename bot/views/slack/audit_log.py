"""The audit log's latest events."""

from collections.abc import Sequence

from bot.requests.events import AIRFLOW, BOT, Entry
from bot.views.slack import blocks
from bot.views.slack.blocks import Message, escape

MOST_EVENTS = 24
LONGEST_SUMMARY = 330


def audit_message(entries: Sequence[Entry]) -> Message:
    if not entries:
        return blocks.notice("The audit log has no events like that.")
    body = [blocks.header("Audit log"), *(blocks.context(_line(entry)) for entry in entries)]
    if len(entries) == MOST_EVENTS:
        body.append(
            blocks.context(
                "_Earlier events are left out. `backfill-bot audit export` has them all._"
            )
        )
    return Message("Audit log", body)


def _line(entry: Entry) -> str:
    who = entry.actor.name if entry.actor in (BOT, AIRFLOW) else blocks.mention(entry.actor.id)
    about = f" · `{escape(blocks.abridge(entry.dag))}`" if entry.dag else ""
    if entry.request:
        about = f" · request {entry.request}"
    summary = blocks.clip(escape(entry.summary), LONGEST_SUMMARY)
    return (
        f"*{entry.kind.replace('_', ' ').capitalize().replace('Dag', 'DAG')}* · {who}{about} · "
        f"{entry.time:%Y-%m-%d %H:%M:%S} UTC\n{summary}"
    )
