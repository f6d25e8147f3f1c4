"""Everything that a Plan is built from, once it has been read."""

from dataclasses import dataclass, field
from datetime import datetime

from bot.dags.forecast import Forecast
from bot.dags.model import Backfill, Dependent, Pool, Run, TaskInstance, is_stranded
from bot.dags.profile import Profile
from bot.dags.verdict import Verdict, has_failed


@dataclass(frozen=True)
class Snapshot:
    """A DAG over one range: enough to say what happens to each run."""

    profile: Profile
    now: datetime
    # By key.
    existing: dict[str, Run] = field(default_factory=dict)
    # What Airflow's dry run would touch if it reprocessed everything: each date, with its
    # partition key. None where there is no dry run.
    listed: dict[datetime, str | None] | None = None
    # By run id: all the task instances of a run that may be rerun, or else its failed ones.
    instances: dict[str, list[TaskInstance]] = field(default_factory=dict)
    # By run id: the tasks that Airflow would clear, given those that were picked in the run.
    reach: dict[str, set[str]] = field(default_factory=dict)
    may_fail: tuple[str, ...] = ()
    # By key: how runs that the bot launched ended, whether or not Airflow still has them.
    recorded: dict[str, Verdict] = field(default_factory=dict)
    # For a fixed interval: an instant on its grid.
    anchor: datetime | None = None
    backfills: tuple[Backfill, ...] = ()
    # False where a backfill over one run's logical date would not make that run.
    addressable: bool = True

    def instances_of(self, run: Run) -> list[TaskInstance]:
        return self.instances.get(run.id, [])

    def has_failed(self, run: Run) -> bool:
        return not run.in_flight and has_failed(run, self.instances_of(run), self.may_fail)

    def is_stranded(self, run: Run) -> bool:
        return is_stranded(run, self.backfills, self.profile.abilities)


@dataclass(frozen=True)
class Rival:
    """Another open request on the DAG."""

    id: int
    requester: str
    holds_dag: bool
    # The keys of the runs that it has yet to finish.
    keys: frozenset[str]


@dataclass(frozen=True)
class Surroundings:
    """What else bears on a Plan's findings and estimate, though not on its steps."""

    pools: tuple[Pool, ...] = ()
    active: tuple[Run, ...] = ()
    previous: Run | None = None
    oldest: Run | None = None
    forecast: Forecast | None = None
    # None where Airflow would not say.
    dependents: tuple[Dependent, ...] | None = ()
    run_seconds: float | None = None
    task_seconds: float = 0
    rivals: tuple[Rival, ...] = ()
    foreign_backfill: Backfill | None = None
