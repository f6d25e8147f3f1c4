import gzip
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli.simulate_command import simulate
from bot.errors import UserError
from bot.parsing.scenario import GRAMMAR

ORACLE = Path(__file__).parents[1] / "schedule/oracle.jsonl.gz"
CASE = {"op": "range", "schedule": "@daily", "from": "2026-03-01", "to": "2026-03-01"}


def run(*arguments, stdin=None):
    return CliRunner().invoke(simulate, arguments, input=stdin, catch_exceptions=False)


def batch(text):
    return [json.loads(line) for line in run("--batch", stdin=text).stdout.splitlines()]


def test_text_shows_each_runs_ds_and_local_interval():
    result = run("0 0 * * *", "1 Mar 2026", "--timezone=Asia/Tokyo", "--timetable", "interval")
    assert result.stdout.splitlines() == [
        "Data intervals",
        "1 run for 2026-03-01 (Asia/Tokyo), with the logical date 2026-03-01.",
        "  ds 2026-02-28  2026-03-01 00:00:00+09:00 to 2026-03-02 00:00:00+09:00",
    ]


def test_a_long_list_is_cut_short():
    assert run("@daily", "2026").stdout.count("and 315 more") == 2


def test_json_takes_airflow_3s_defaults_and_says_so():
    result = run("--json", "--schedule", "0 6 * * *", "--from", "2026-03-01")
    assert json.loads(result.stdout) == {"runs": [["2026-03-01T06:00:00Z"] * 2]}
    assert "Airflow 3" in result.stderr


def test_json_is_complete_or_refused():
    with pytest.raises(UserError, match="525,600 runs"):
        run("* * * * *", "2026", "--json", "--timetable=trigger")


def test_batch_answers_as_airflow_does():
    cases = [json.loads(line) for line in gzip.decompress(ORACLE.read_bytes()).splitlines()[:150]]
    expected = [{"runs": case.pop("runs")} for case in cases]
    assert batch("\ufeff" + "\r\n\r\n".join(map(json.dumps, cases))) == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "one JSON object"),
        ("[]", "one JSON object"),
        (json.dumps(CASE | {"op": "gaps"}), "`op`"),
        (json.dumps(CASE | {"to": None}), "needs `to`"),
        (json.dumps(CASE | {"timezone": 9}), "needs `timezone`"),
        (json.dumps(CASE | {"time_zone": "UTC"}), "`time_zone` is not a field"),
        (json.dumps(CASE | {"catchup": "false"}), "without quotes"),
        (json.dumps(CASE | {"schedule": "0 0 30 2 *"}), "never fires"),
    ],
)
def test_a_bad_line_gets_an_error_and_the_batch_goes_on(line, cause):
    bad, good = batch(f"{line}\n{json.dumps(CASE | {'id': 2})}\n")
    assert cause in bad["error"]
    assert len(good["runs"]) == 1


def test_help_names_every_option():
    text = run("--help").stdout
    assert [flag for flag in GRAMMAR.flags if flag not in text] == []
