"""What the canary, the breaker and the watching cost, on an Airflow that keeps its own pace.

    python -m benchmarks.care [--runs 100] [--seconds 10] [--concurrency 3] [--holes 20]

One DAG is backfilled straight in Airflow, and then over as many other dates through the bot, which
estimates from the first. Airflow is timed to the end of its last run, and the bot from approval
until it has checked every run and closed the request.
"""

import time
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from random import Random
from urllib.parse import quote

import click

from benchmarks.bench import START_DATE, call_times, days, scratch
from benchmarks.figures import Figure, exactly, publish
from bot.demo.environment import DEFAULT_VERSION
from bot.store.database import Store
from tests.support.lab import Lab, Subject, open_lab
from tests.support.rig import Rig, open_rig
from tests.support.waiting import eventually

MOST_RATIO = 1.15
MOST_ERROR = 0.25
# The calls in two stretches differ a little with where runs happen to end.
MOST_GROWTH = 1.25
FEWEST_RUNS_WITH_CANARY = 11


def against_airflow(
    lab: Lab, rig: Rig, runs: int, seconds: int, concurrency: int
) -> Iterator[Figure]:
    dag, theirs, ours = lab.dag(start_date=START_DATE), days(runs), days(runs, skip=runs)
    dag.order(seconds=seconds)
    patience = 300 + runs * (seconds + 10)

    began = time.time()
    dag.backfill(theirs[0], theirs[-1], max_active_runs=concurrency)
    eventually(lambda: len(dag.executions()) >= runs, patience)
    eventually(lambda: dag.backfills()[0]["completed_at"], patience)
    straight = _last_end(dag) - began
    yield Figure(f"{runs} runs of {seconds} s, straight to Airflow", f"{straight:.0f} s")

    number = rig.file(f"{dag} {ours[0]} {ours[-1]} --max-active-runs {concurrency}")
    calls, began = call_times(rig.proxy, ""), time.time()
    rig.approve(number)
    eventually(lambda: len(dag.executions()) >= 2 * runs, patience)
    taken = _epoch(rig.ending(number)["time"]) - began
    ratio = taken / straight
    said = f"{taken:.0f} s, {ratio:.2f} times as long"
    yield Figure("The same through the bot", said, f"at most {MOST_RATIO}", ratio <= MOST_RATIO)
    is_right = sorted(dag.executions()) == theirs + ours and {*dag.states().values()} == {"success"}
    yield Figure("Executions", len(dag.executions()), "each date once, with success", is_right)

    with Store(rig.folder / "bot.db").reading() as tables:
        plan = tables.requests.progress(number).plan
    assert plan.target.pace.canary
    error = plan.advice.estimate.work_seconds / taken - 1
    said = f"{plan.advice.estimate.work_seconds:.0f} s, {error:+.0%}"
    yield Figure("Its estimate", said, f"within {MOST_ERROR:.0%}", abs(error) <= MOST_ERROR)

    _, after_canary, *_ = (e for e in rig.events(number) if e["event"] == "launched")
    rates = _quarterly_rates(calls, _epoch(after_canary["time"]), _last_end(dag))
    yield Figure(
        "API calls a minute, in each quarter after the canary",
        ", ".join(f"{rate:.0f}" for rate in rates),
        # The first quarter also has the notes, which are written while the runs are queued.
        f"the last at most {MOST_GROWTH} times the second",
        rates[3] <= MOST_GROWTH * rates[1],
    )


def scattered_holes(lab: Lab, rig: Rig, holes: int) -> Iterator[Figure]:
    dag, dates = lab.dag("nothing()", start_date=START_DATE), days(3 * holes + 1)
    dag.backfill(dates[0], dates[-1], max_active_runs=16)
    eventually(lambda: dag.backfills()[0]["completed_at"], 600)
    runs, random = list(dag.runs().values()), Random(1)
    for hole in range(holes):  # No two are neighbours.
        run_id = runs[3 * hole + random.randint(1, 2)]["dag_run_id"]
        lab.call("DELETE", f"/dags/{dag}/dagRuns/{quote(run_id, safe='')}")

    number = rig.file(f"{dag} {dates[0]} {dates[-1]}")
    began = time.time()
    ending = rig.wait_for_event(rig.approve(number), "succeeded", "failed", timeout=60 * holes)
    is_right = ending["summary"].startswith(f"{holes} of {holes} runs succeeded")
    taken = f"{_epoch(ending['time']) - began:.0f} s"
    yield Figure(f"{holes} scattered holes, with runs that do nothing", taken, "filled", is_right)
    yield exactly("Their backfills: the canary, and the rest", len(dag.backfills()) - 1, 2)


def _quarterly_rates(calls: list[float], first: float, last: float) -> list[float]:
    quarter = (last - first) / 4
    edges = pairwise(first + quarter * n for n in range(5))
    return [sum(start <= call < end for call in calls) * 60 / quarter for start, end in edges]


def _last_end(dag: Subject) -> float:
    return max(_epoch(run["end_date"]) for run in dag.runs().values())


def _epoch(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


@click.command(help=__doc__)
@click.option("--runs", default=100, type=click.IntRange(FEWEST_RUNS_WITH_CANARY, 1000))
@click.option("--seconds", default=10, type=click.IntRange(0, 60))
@click.option("--concurrency", default=3, type=click.IntRange(1, 4))
@click.option("--holes", default=20, type=click.IntRange(FEWEST_RUNS_WITH_CANARY, 100))
def main(runs: int, seconds: int, concurrency: int, holes: int) -> None:
    with (
        scratch() as folder,
        open_lab(folder, DEFAULT_VERSION, hurried=False) as lab,
        open_rig(folder, lab) as rig,
    ):
        rig.spawn()
        publish(
            against_airflow(lab, rig, runs, seconds, concurrency), scattered_holes(lab, rig, holes)
        )


if __name__ == "__main__":
    main()
