"""What `decide` can have done in Airflow, and what can come of it."""

from dataclasses import dataclass
from enum import Enum, auto

from bot.dags.model import TaskInstance
from bot.remarks import Remark


@dataclass(frozen=True)
class CreateBatch:
    """The batch that is recorded on the DAG's leg."""

    dag_id: str


@dataclass(frozen=True)
class StartStep:
    dag_id: str
    step_id: str


@dataclass(frozen=True)
class SetPaused:
    backfill_id: int
    paused: bool


@dataclass(frozen=True)
class CancelBatch:
    backfill_id: int


@dataclass(frozen=True)
class FailQueued:
    dag_id: str
    run_id: str


@dataclass(frozen=True)
class SkipTasks:
    dag_id: str
    run_id: str
    instances: tuple[TaskInstance, ...]


@dataclass(frozen=True)
class FailRun:
    dag_id: str
    run_id: str


@dataclass(frozen=True)
class SetDagPaused:
    dag_id: str
    paused: bool


@dataclass(frozen=True)
class Sign:
    """Add the request's note to the one that the run has."""

    dag_id: str
    run_id: str
    note: str


@dataclass(frozen=True)
class RequestParse:
    dag_id: str


Launching = CreateBatch | StartStep
# These change nothing that a rule goes by, and are never worth holding up the work for.
Chore = Sign | RequestParse
Call = Launching | SetPaused | CancelBatch | FailQueued | SkipTasks | FailRun | SetDagPaused | Chore


class Fate(Enum):
    DONE = auto()
    # The request was stopped first, an earlier call failed, or Airflow asked for patience.
    PUT_OFF = auto()
    REFUSED = auto()
    # Airflow answered with an error of its own, and may have done part of it.
    BROKE_OFF = auto()
    # Airflow may yet carry it out.
    UNANSWERED = auto()


@dataclass(frozen=True)
class Reply:
    call: Call
    fate: Fate
    trouble: Remark | None = None
    backfill_id: int | None = None
