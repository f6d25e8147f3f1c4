"""How often the source checks raise an alarm on Airflow's own example DAGs.

    python -m benchmarks.source_checks [FOLDER ...]

The examples are taken to be sound, so every alarm counts as false. Each is printed with its line.
Folders of other DAG files are measured the same way, and have no target to meet.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from bot.dags.source import inspect_source
from bot.demo.environment import airflow_environment

VERSIONS = ("2.11.2", "3.3.2")
TARGET = 1 / 20
DEFINES_A_DAG = re.compile(r"\bDAG\(|@dag\b")


def alarm_rate(title: str, paths: Iterable[Path]) -> float:
    sources = {path: path.read_text(encoding="utf-8") for path in sorted(paths)}
    sources = {path: source for path, source in sources.items() if DEFINES_A_DAG.search(source)}
    if not sources:
        sys.exit(f"{title}: no DAG files")
    flagged = 0
    for path, source in sources.items():
        # No DAG has an empty id, so the whole file is checked.
        facts = inspect_source(source, "")
        if facts is None:
            sys.exit(f"{path} could not be parsed")
        flagged += bool(facts.hazards)
        for hazard in facts.hazards:
            code = source.split("\n")[hazard.line - 1].strip()
            print(f"  {path.name}:{hazard.line} {hazard.kind}: {code[:100]}")
    print(f"{title}: alarms in {flagged} of {len(sources)} files ({flagged / len(sources):.1%})")
    return flagged / len(sources)


def main() -> None:
    examples = "lib/*/site-packages/airflow/**/example_dags/**/*.py"
    rates = [alarm_rate(f"Airflow {v}", airflow_environment(v).glob(examples)) for v in VERSIONS]
    for folder in sys.argv[1:]:
        alarm_rate(folder, Path(folder).rglob("*.py"))
    if max(rates) >= TARGET:
        sys.exit("Missed the target of under 1 in 20")


if __name__ == "__main__":
    main()
