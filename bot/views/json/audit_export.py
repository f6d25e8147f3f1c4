"""The audit log's events as they are exported."""

from typing import Any

from bot.requests.events import Entry

FIELDS = (
    *("seq", "time", "actor", "actor_name", "event"),
    *("request", "deployment", "dag", "summary", "hash"),
)


def exported(entry: Entry) -> dict[str, Any]:
    values = (
        *(entry.seq, entry.time.isoformat(timespec="microseconds")),
        *(entry.actor.id, entry.actor.name, entry.kind.value),
        *(entry.request, entry.deployment, entry.dag, entry.summary, entry.hash),
    )
    return dict(zip(FIELDS, values, strict=True)) | {"detail": entry.detail}
