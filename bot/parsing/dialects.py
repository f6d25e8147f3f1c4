"""What becomes of each flag of Airflow's own commands: honoured, noted or refused."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.parsing.options import BACKFILL, CLEAR
from bot.parsing.words import Grammar, Takes


@dataclass(frozen=True)
class Dialect:
    name: str
    grammar: Grammar
    # What the preview says of a flag that is translated or has no effect.
    notes: Mapping[str, str] = field(default_factory=dict)
    date_flags: tuple[str, str] = ("--start-date", "--end-date")


def _extend(
    ours: Grammar,
    *,
    valued: str,
    switches: str,
    aliases: Mapping[str, str],
    refused: Mapping[str, str],
) -> Grammar:
    theirs = dict.fromkeys(valued.split(), Takes.WORD)
    theirs |= dict.fromkeys(switches.split(), Takes.NOTHING)
    return Grammar({**theirs, **ours.flags}, {**ours.aliases, **aliases}, refused)


_COMMON_ALIASES = {
    "-s": "--start-date",
    "-e": "--end-date",
    "-t": "--task-regex",
    "-S": "--subdir",
    "-v": "--verbose",
    "-y": "--yes",
}
_COMMON_NOTES = {
    "--subdir": "`--subdir` is not needed: Airflow finds the DAG by its id.",
    "--verbose": "`--verbose` has no effect: the logs are in Airflow.",
    "--yes": "`--yes` does not skip approval.",
}
_ONE_DAG = "matches many DAGs, and a request is for one. Give each DAG's id in its own command."

DAGS_BACKFILL = Dialect(
    "airflow dags backfill",
    _extend(
        BACKFILL,
        valued="--start-date --end-date --subdir --delay-on-limit",
        switches="--dry-run --reset-dagruns --rerun-failed-tasks --ignore-first-depends-on-past "
        "--continue-on-failures --local --donot-pickle --verbose --yes",
        aliases=_COMMON_ALIASES
        | {
            "-c": "--dag-run-conf",
            "--conf": "--dag-run-conf",
            "-B": "--run-backwards",
            "-n": "--dry-run",
            "-i": "--ignore-dependencies",
            "-I": "--ignore-first-depends-on-past",
            "-m": "--mark-success",
            "-l": "--local",
            "-x": "--donot-pickle",
        },
        refused={
            "--ignore-dependencies": "`--ignore-dependencies` cannot be honoured: the scheduler "
            "always waits for upstream tasks. To rerun one task, use `clear DAG FROM TO --task T`.",
            "--mark-success": "`--mark-success` records runs that never ran, which the bot does "
            "not do. Leave it out to run them, or mark them in Airflow's UI.",
            "--pool": "`--pool` cannot be honoured: each task uses the pool that its DAG gives "
            "it. To limit the load, use `--max-active-runs`.",
            "--disable-retry": "`--disable-retry` cannot be honoured: each task has the retries "
            "that its DAG gives it. Leave it out; repeated failures pause the work anyway.",
            "--treat-dag-as-regex": f"`--treat-dag-as-regex` {_ONE_DAG}",
            "--treat-dag-id-as-regex": f"`--treat-dag-id-as-regex` {_ONE_DAG}",
            "--reset-db-runs": "Airflow has no `--reset-db-runs`. It is spelt `--reset-dagruns`.",
        },
    ),
    _COMMON_NOTES
    | {
        "--reset-dagruns": "`--reset-dagruns` became `--reprocess-behavior completed`: "
        "runs that succeeded or failed run again.",
        "--rerun-failed-tasks": "`--rerun-failed-tasks` became `--reprocess-behavior failed`, "
        "which reruns failed runs. For their failed tasks alone, use `clear` with `--only-failed`.",
        "--ignore-first-depends-on-past": "`--ignore-first-depends-on-past` has no effect: "
        "the scheduler decides, and the preview says if `depends_on_past` would hold up a run.",
        "--continue-on-failures": "`--continue-on-failures` is how the bot works, except that a "
        "failed canary or several failures in a row pause the work.",
        "--delay-on-limit": "`--delay-on-limit` is not needed: a run starts when a slot is free.",
        "--local": "`--local` has no effect: tasks run on Airflow's own executor.",
        "--donot-pickle": "`--donot-pickle` is not needed: the bot pickles nothing.",
        "--max-active-runs": "`airflow dags backfill` has no `--max-active-runs`; it belongs to "
        "Airflow 3's `airflow backfill create`. The bot honours it on either version.",
    },
)

BACKFILL_CREATE = Dialect(
    "airflow backfill create",
    _extend(
        BACKFILL,
        valued="--dag-id --from-date --to-date",
        switches="--dry-run",
        aliases={},
        refused={
            flag: f"`airflow backfill create` has no `{flag}`. Use `{instead}`."
            for flag, instead in {
                "--start-date": "--from-date",
                "-s": "--from-date",
                "--end-date": "--to-date",
                "-e": "--to-date",
                "--reset-dagruns": "--reprocess-behavior completed",
                "--reset-db-runs": "--reprocess-behavior completed",
                "--rerun-failed-tasks": "--reprocess-behavior failed",
            }.items()
        },
    ),
    date_flags=("--from-date", "--to-date"),
)

TASKS_CLEAR = Dialect(
    "airflow tasks clear",
    _extend(
        CLEAR,
        valued="--start-date --end-date --subdir --bundle-name",
        switches="--exclude-subdags --exclude-parentdag --verbose --yes",
        aliases=_COMMON_ALIASES
        | {
            "-u": "--upstream",
            "-d": "--downstream",
            "-f": "--only-failed",
            "-r": "--only-running",
            "-R": "--dag-regex",
            "-x": "--exclude-subdags",
            "-X": "--exclude-parentdag",
            "-B": "--bundle-name",
        },
        refused={
            **CLEAR.refused,
            "--only-running": "`--only-running` restarts work in progress, and the bot leaves "
            "running runs alone. Clear them once they end, or restart them in Airflow's UI.",
            "--dag-regex": f"`--dag-regex` {_ONE_DAG}",
            "--task-id": "`airflow tasks clear` has no `--task-id`. It is spelt `--task-regex`, "
            "and the bot also takes `--task` for an exact name.",
            "--dag-id": "`airflow tasks clear` has no `--dag-id`. Give the DAG's id on its own.",
        },
    ),
    _COMMON_NOTES
    | {
        "--bundle-name": "`--bundle-name` is not needed: Airflow finds the DAG by its id.",
        "--exclude-subdags": "`--exclude-subdags` is not needed: only this DAG is cleared.",
        "--exclude-parentdag": "`--exclude-parentdag` is not needed: only this DAG is cleared.",
    },
)
