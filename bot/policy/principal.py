"""Who is acting, as a front end has established it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from bot.remarks import Remark


@dataclass(frozen=True)
class Actor:
    id: str
    name: str


@dataclass(frozen=True)
class Principal:
    id: str
    name: str
    # The members of each group that the policy names, at that moment.
    groups: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # Why they may not see DAGs or act on requests, if they may not.
    barred: Remark | None = None

    @property
    def actor(self) -> Actor:
        return Actor(self.id, self.name)

    def expand(self, members: Iterable[str]) -> set[str]:
        """The people that a list of people and groups comes to."""
        return {person for member in members for person in self.groups.get(member, [member])}

    def is_among(self, members: Iterable[str]) -> bool:
        return self.id in self.expand(members)
