"""What a check is given, and how it reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from bot.dags.model import Dag, Run
from bot.dags.profile import Profile
from bot.parsing.intent import Options
from bot.planning.plan import Finding, Level, Plan
from bot.planning.snapshot import Snapshot, Surroundings
from bot.planning.step import PlannedRun, Skip, Skipped, Step
from bot.remarks import remark

Findings = Iterator[Finding]


@dataclass(frozen=True)
class Case:
    plan: Plan
    snapshot: Snapshot
    surroundings: Surroundings

    @property
    def profile(self) -> Profile:
        return self.snapshot.profile

    @property
    def dag(self) -> Dag:
        return self.profile.dag

    @property
    def options(self) -> Options:
        return self.plan.scope.options

    @property
    def follows_schedule(self) -> bool:
        """Whether the dates come from the schedule, rather than from the runs that exist."""
        scope = self.plan.scope
        return not scope.clear and bool(self.dag.schedule or not scope.mend)

    @property
    def is_native(self) -> bool:
        """Whether the whole runs are done by Airflow's own backfills."""
        return self.plan.target.pace.batch_size is not None

    @property
    def at_once(self) -> int:
        return min(self.plan.target.pace.concurrency, len(self.plan.steps))

    @property
    def reruns(self) -> list[tuple[Step, Run]]:
        existing = self.snapshot.existing
        return [(step, existing[step.key]) for step in self.plan.steps if step.key in existing]

    def skipped(self, *reasons: Skip) -> list[Skipped]:
        """The runs skipped for these reasons, less those that were not asked for anyway."""
        scope, runs = self.plan.scope, self.plan.advice.skipped
        return [r for r in runs if r.why in reasons and not scope.leaves_out(r.key, r.date)]

    def found(
        self, level: Level, code: str, remedy: Options | None = None, **facts: object
    ) -> Finding:
        about = {"dag": self.dag.id, "zone": self.plan.target.zone_name}
        return Finding(level, remark(code, **about, **facts), remedy)

    def block(self, code: str, remedy: Options | None = None, /, **facts: object) -> Finding:
        return self.found(Level.BLOCK, code, remedy, **facts)

    def warn(self, code: str, remedy: Options | None = None, /, **facts: object) -> Finding:
        return self.found(Level.WARN, code, remedy, **facts)

    def note(self, code: str, remedy: Options | None = None, /, **facts: object) -> Finding:
        return self.found(Level.NOTE, code, remedy, **facts)


def dates_of(runs: Iterable[PlannedRun]) -> list[datetime]:
    return [run.date for run in runs]
