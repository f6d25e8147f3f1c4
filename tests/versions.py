"""Runs the contract suite on every Airflow, and rewrites the docs' support table from it."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from bot.demo.environment import RELEASES

ROOT = Path(__file__).parents[1]
DOC = ROOT / "docs/airflow.md"
MARK = "<!-- support table -->"
COLUMNS = {
    "conf_on_reruns": "Conf on reruns",
    "backfills_choose_code": "Choice of code version",
    "tracks_partitions": "Partitioned DAGs",
    "holds_runs": "Some tasks of a new run",
}
HEADING = [
    f"| Airflow | Contract tests passed | Launches as | {' | '.join(COLUMNS.values())} |",
    "|---" * (3 + len(COLUMNS)) + "|",
]
SUITES = ("tests/contract", "tests/e2e/contract")


def row(version):
    with TemporaryDirectory() as folder:
        results = Path(folder, "results.xml")
        options = ["--airflow", version, "--junit-xml", results, "-q", "-n3", "--dist", "loadfile"]
        subprocess.run([sys.executable, "-m", "pytest", *SUITES, *options], cwd=ROOT, check=False)
        cases = list(ElementTree.parse(results).iter("testcase"))
    passed = [case for case in cases if case.find("failure") is None and case.find("error") is None]
    able = {
        p.get("name"): p.get("value") == "True" for case in cases for p in case.iter("property")
    }
    cells = [
        version,
        f"{len(passed)} of {len(cases)}",
        "native backfills" if able.get("native_backfills") else "manual runs",
        *("yes" if able.get(name) else "no" for name in COLUMNS),
    ]
    return f"| {' | '.join(cells)} |", len(passed) == len(cases) > 0


if __name__ == "__main__":
    rows, verdicts = zip(*map(row, RELEASES), strict=True)
    table = "\n".join([MARK, *HEADING, *rows])
    DOC.write_text(re.sub(rf"{MARK}(\n\|.*)*", table, DOC.read_text()))
    print(table)
    sys.exit(not all(verdicts))
