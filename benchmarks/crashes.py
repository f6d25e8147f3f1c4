"""Whether requests survive SIGKILL at random moments, from approval to the final message.

    python -m benchmarks.crashes [--kills 200] [--seed 1] [--airflow VERSION]

Requests go in rounds of five, on four DAGs of a real Airflow. Any call that the bot makes about
them may light a short fuse, so no kill is spent on start-up. The bot is then started again.
Slack has no idempotency key, so a repeated message is counted but is not a failure.
"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from random import Random
from threading import Lock, Timer

import click

from benchmarks.bench import START_DATE, days, scratch
from benchmarks.figures import Figure, exactly, publish
from bot.demo.environment import DEFAULT_VERSION
from bot.requests.events import ENDINGS
from tests.support.lab import Lab, Subject, open_lab
from tests.support.proxy import ALWAYS, Call
from tests.support.rig import POLICY, Rig, open_rig
from tests.support.waiting import eventually

# Calls that change something are few, and are where a crash could do harm.
CHANCE_ON_READ = 0.02
CHANCE_ON_WRITE = 0.2
LONGEST_FUSE_SECONDS = 0.15
# After a crash, the bot gives a launch twice this long to show up in Airflow.
AIRFLOW_TIMEOUT = 3
ROUND_SECONDS = 900
CANARY_ABOVE = 2


class Killer:
    def __init__(self, rig: Rig, kills: int, seed: int) -> None:
        self.left, self._rig, self._random = kills, rig, Random(seed)
        self._lock = Lock()
        self._fuse: Timer | None = None
        self._armed = False
        rig.proxy.on("*", "/dags/.|/backfills", times=ALWAYS, before=self._on_call)
        rig.slack_proxy.on("*", r"chat\.|users\.info", times=ALWAYS, before=self._on_call)

    def arm(self) -> None:
        self._armed = self.left > 0

    def disarm(self) -> None:
        """Let a fuse that is already lit burn down."""
        with self._lock:
            self._armed = False
        if self._fuse:
            self._fuse.join()

    def _on_call(self, call: Call) -> None:
        with self._lock:
            chance = CHANCE_ON_WRITE if is_write(call) else CHANCE_ON_READ
            if self._armed and self._random.random() < chance:
                self._armed, self.left = False, self.left - 1
                self._fuse = Timer(self._random.uniform(0, LONGEST_FUSE_SECONDS), self._rig.kill)
                self._fuse.start()


def is_write(call: Call) -> bool:
    is_dry_run = call.path.endswith("/dry_run") or b'"dry_run":true' in call.body.replace(b" ", b"")
    return not (call.method == "GET" or is_dry_run or call.path.endswith("users.info"))


def crash_repeatedly(lab: Lab, rig: Rig, kills: int, seed: int) -> Iterator[Figure]:
    kinds = "new", "canary", "rerun", "clear"
    dags = {kind: lab.dag(name=kind, start_date=START_DATE, wait=False) for kind in kinds}
    rig.set_policy(f"{POLICY}canary_above = {CANARY_ABOVE}")
    rig.spawn(wait=False)
    lab.wait_for(*dags.values())
    for dag in (dags["rerun"], dags["clear"]):
        for day in days(2):
            dag.seed(day)
    due = {dag: Counter(dag.executions()) for dag in dags.values()}

    killer, requests, mid_launch = Killer(rig, kills, seed), [], 0
    for round_number in count():
        # Filing is not under test, so it gets a bot with the usual patience.
        if rig.env.pop("AIRFLOW_TIMEOUT", None):
            rig.spawn()
        eventually(lambda: rig.slack.connected)
        fresh = days(3, skip=3 * round_number)
        work = [
            ("run", dags["new"], fresh[:2], ""),
            ("run", dags["new"], fresh[2:], ""),  # It has to queue behind the one above.
            ("run", dags["canary"], fresh, ""),
            ("run", dags["rerun"], days(2), "--reprocess-behavior completed"),
            ("clear", dags["clear"], days(2), "--task work"),
        ]
        for verb, dag, dates, options in work:
            requests.append(rig.file(f"{dag} {dates[0]} {dates[-1]} {options}", verb))
            due[dag].update(dates)
        rig.env["AIRFLOW_TIMEOUT"] = str(AIRFLOW_TIMEOUT)
        mid_launch += _see_through(rig, killer, requests[-len(work) :])
        if not killer.left or _unreported(rig, requests):
            break

    yield exactly("Kills", kills - killer.left, kills)
    yield Figure("Restarts with a launch intended, and its result not recorded", mid_launch)
    yield Figure("Requests", len(requests))
    yield from check_outcome(lab, rig, requests, due)


def _see_through(rig: Rig, killer: Killer, requests: list[int]) -> int:
    """Approve, and restart until all are reported. Counts the restarts in mid-launch."""
    deadline, mid_launch, asked = time.monotonic() + ROUND_SECONDS, 0, False
    killer.arm()
    while True:
        if is_over := not _unreported(rig, requests) or time.monotonic() > deadline:
            killer.disarm()
        if rig.process.poll() is not None:
            assert rig.process.returncode < 0, f"The bot stopped by itself:\n{rig.log.read_text()}"
            mid_launch += any(rig.happened(number)[-1] == "launching" for number in requests)
            rig.spawn(wait=False)
            asked = False
            if not is_over:
                killer.arm()
        if is_over:
            return mid_launch
        if rig.slack.connected and not asked:
            asked = True
            with suppress(AssertionError):  # Killed meanwhile, so the approver will try again.
                for number in requests:
                    if "approved" not in rig.happened(number):
                        rig.approver.say(f"/backfill approve {number}")
        time.sleep(0.3)


def final_messages(rig: Rig, requests: list[int]) -> dict[int, int]:
    reports = [message for message in rig.approver.messages() if "Audit head" in str(message)]
    return {n: sum(f": request {n}*" in report["text"] for report in reports) for n in requests}


def _unreported(rig: Rig, requests: list[int]) -> bool:
    return not all(final_messages(rig, requests).values())


def check_outcome(
    lab: Lab, rig: Rig, requests: list[int], due: dict[Subject, Counter[str]]
) -> Iterator[Figure]:
    """`due` is how many times each DAG's task should have run on each day."""
    ran = {dag: Counter(dag.executions()) for dag in due}
    yield Figure("Task executions", sum(each.total() for each in ran.values()))
    yield exactly("Executions too many", sum((ran[d] - due[d]).total() for d in due), 0)
    yield exactly("Executions missing", sum((due[d] - ran[d]).total() for d in due), 0)

    events = rig.events()
    if lab.major == 3:
        made = {backfill["id"] for dag in due for backfill in dag.backfills()}
        recorded = {e["detail"].get("backfill_id") for e in events if e["event"] == "launched"}
        yield exactly("Backfills in Airflow that the log does not own", len(made - recorded), 0)
    milestones = "requested", "approved", *ENDINGS
    stories = [
        [e["event"] for e in events if e["request"] == number and e["event"] in milestones]
        for number in requests
    ]
    whole = stories.count(["requested", "approved", "succeeded"])
    yield exactly("Requests logged as filed, approved and succeeded, once", whole, len(requests))
    is_whole = f"whole: {len(events):,} events" in rig.cli("audit", "verify")
    yield Figure("Audit chain", f"{len(events):,} events", "whole", is_whole)

    finals = final_messages(rig, requests).values()
    yield exactly("Requests with a final message", sum(map(bool, finals)), len(requests))
    yield Figure("Final messages repeated", sum(max(0, times - 1) for times in finals))
    posts = [message["text"] for message in rig.approver.messages() if not message.ephemeral]
    cards = [sum(text.startswith(f"Request {n} for") for text in posts) for n in requests]
    yield Figure("Cards repeated", sum(max(0, times - 1) for times in cards))


@click.command(help=__doc__)
@click.option("--kills", default=200, type=click.IntRange(1))
@click.option("--seed", default=1)
@click.option("--airflow", default=DEFAULT_VERSION)
def main(kills: int, seed: int, airflow: str) -> None:
    with scratch() as folder, open_lab(folder, airflow) as lab, open_rig(folder, lab) as rig:
        publish(crash_repeatedly(lab, rig, kills, seed))


if __name__ == "__main__":
    main()
