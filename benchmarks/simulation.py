"""Plays 10,000 seeded stories on the Airflow in memory, and checks the invariants in each."""

import logging
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.world import play, without_threads

SEEDS = 10_000


def story(seed: int) -> set[str]:
    logging.disable(logging.WARNING)
    try:
        with without_threads():
            return set(map(str, play(seed)))
    except AssertionError as broken:
        print(f"Seed {seed}: {broken}", flush=True)
        return {"BROKEN"}


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        stories = Counter(
            code for codes in pool.map(story, range(SEEDS), chunksize=50) for code in codes
        )
    for code, count in stories.most_common():
        print(f"{count:>6,} had {code}")
    print(f"{stories['BROKEN']} of {SEEDS:,} seeds broke an invariant")
    sys.exit(bool(stories["BROKEN"]))
