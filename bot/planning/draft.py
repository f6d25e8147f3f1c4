"""Previews that are kept for a while, so that their buttons can act on them."""

from dataclasses import dataclass

from bot.parsing.dates import Period
from bot.planning.plan import Plan
from bot.policy.terms import Terms


@dataclass(frozen=True)
class Draft:
    id: int
    plan: Plan
    # None where the DAG has no approvers.
    terms: Terms | None


@dataclass(frozen=True)
class Outage:
    """The gaps in every DAG with a tag."""

    tag: str
    period: Period
    drafts: tuple[Draft, ...]
    # Why each of the other DAGs could not be looked at.
    problems: dict[str, str]

    @property
    def fileable(self) -> list[Draft]:
        return [draft for draft in self.drafts if not draft.plan.blocks]
