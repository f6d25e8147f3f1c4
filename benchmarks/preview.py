"""A preview of 365 runs against Airflow's own dry run of them, on a real Airflow.

    python -m benchmarks.preview

The two take turns, through the same proxy, and the medians are compared. A cold preview starts
logged out and knowing nothing of the DAG, as the first does in a bot that has just started.
"""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from statistics import median

import urllib3

from benchmarks.bench import START_DATE, days, scratch
from benchmarks.figures import Figure, publish, under
from bot.demo.environment import DEFAULT_VERSION
from bot.errors import UserError
from bot.parsing import parse_intent
from bot.workflow.context import Deployment
from bot.workflow.make_plan import make_plan, scope_of
from tests.support.lab import Lab, Subject, open_lab
from tests.support.previews import deployment_of
from tests.support.rig import Rig, open_rig

REPEATS = 7
YEAR = days(365)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def preview(deployment: Deployment, words: str) -> int:
    now = datetime.now(UTC)
    scope, profile = scope_of(deployment, parse_intent(words), now)
    return len(make_plan(deployment, scope, now, profile=profile).steps)


def compare(rig: Rig, dag: Subject, history: str) -> Iterator[Figure]:
    words = f"{dag} {YEAR[0]} {YEAR[-1]} --reprocess-behavior completed"
    bounds = {"from_date": f"{YEAR[0]}T00:00:00Z", "to_date": f"{YEAR[-1]}T00:00:00Z"}
    dry_run = partial(
        urllib3.request,
        "POST",
        f"{rig.proxy.url}/api/v2/backfills/dry_run",
        json={"dag_id": dag.id, "reprocess_behavior": "completed", **bounds},
        headers={"Authorization": dag.lab.authorization("bot")},
    )
    warm = deployment_of(rig)
    if not preview(warm, words) == dry_run().json()["total_entries"] == len(YEAR):
        raise SystemExit("The preview and the dry run do not both have a year of runs")
    for name, connect in {"cold": partial(deployment_of, rig), "warm": lambda: warm}.items():
        ours, theirs = [], []
        for _ in range(REPEATS):
            theirs.append(seconds(dry_run))
            rig.proxy.clear()
            ours.append(seconds(partial(preview, connect(), words)))
        taken, peer = median(ours), median(theirs)
        result = f"{taken:.2f} s in {len(rig.proxy.calls)} calls (dry run {peer:.2f} s)"
        limit = 1.5 * peer + 0.5
        yield Figure(f"365 runs, {history}, {name}", result, f"{limit:.2f} s", taken <= limit)


def previews(lab: Lab, rig: Rig) -> Iterator[Figure]:
    dag = lab.dag("nothing()", start_date=START_DATE, is_paused_upon_creation=True)
    yield from compare(rig, dag, "none existing")
    # The DAG is paused, so these never start, and cancelling leaves them all failed.
    lab.call("PUT", f"/backfills/{dag.backfill(YEAR[0], YEAR[-1])}/cancel")
    yield from compare(rig, dag, "all existing")


def refusal(lab: Lab, rig: Rig) -> Iterator[Figure]:
    dag = lab.dag("nothing()", schedule="'* * * * *'")

    def refuse(deployment: Deployment) -> None:
        try:
            preview(deployment, f"{dag} 2016-01-01 2025-12-31")
        except UserError as error:
            if "5,260,320 runs" in str(error):
                return
        raise SystemExit("Ten years of minutes were not refused with their count")

    taken = median(seconds(partial(refuse, deployment_of(rig))) for _ in range(REPEATS))
    yield under("Refusing 5,260,320 runs, cold", taken * 1000, 1000, "ms")


def main() -> None:
    with (
        scratch() as folder,
        open_lab(folder, DEFAULT_VERSION, hurried=False) as lab,
        open_rig(folder, lab) as rig,
    ):
        publish(previews(lab, rig), refusal(lab, rig))


if __name__ == "__main__":
    main()
