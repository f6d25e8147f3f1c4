"""The kinds of code that make a backfill go wrong."""

from dataclasses import dataclass
from enum import StrEnum

# Bounds the work on a generated file. Nobody reads that many findings.
MOST_OF_A_KIND = 50


class HazardKind(StrEnum):
    CLOCK = "reads_clock"
    MOVING_START = "moving_start"
    APPEND = "only_appends"


@dataclass(frozen=True, order=True)
class Hazard:
    kind: HazardKind
    line: int
    # A function or keyword from our own lists, never the DAG's own text.
    what: str
