"""`audit`, `report` and `backup`, and how any command fails."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from bot.cli.main import cli, main
from bot.policy.principal import Principal
from bot.workflow import controls, decisions
from tests.support import samples
from tests.support.samples import APPROVER, GROUPS

REASON = 'fix | <img src=x> [a](http://evil) *b* __c__ "d"; \x1b[2J é'
FORMULA = Principal("UFORMULA", '=HYPERLINK("http://evil")', GROUPS)


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    with samples.serving(tmp_path_factory.mktemp("record") / "bot.db") as context:
        samples.file(context, samples.plan(conf={"token": "hunter22"}), reason=REASON)
        decisions.approve(context, APPROVER, 1)
        controls.cancel(context, APPROVER, 1, controls.Cancel.NOW)
        samples.file(context, samples.plan("-ledger"), FORMULA)
    return {"BACKFILL_BOT_DB": str(context.store.path)}


def run(env, *words):
    return CliRunner().invoke(cli, words, env=env, catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ([], [1, 2, 3, 4]),
        (["--request", "2"], [4]),
        (["--dag", "SALES_ETL", "--by", "@approver", "--dates", "June 2026"], [2, 3]),
        (["--dates", "2026-05-31"], []),
    ],
)
def test_export_filters(env, words, found):
    lines = run(env, "audit", "export", *words).splitlines()
    assert [json.loads(line)["seq"] for line in lines] == found
    assert "hunter22" not in "".join(lines)


def test_csv_keeps_text_whole_and_starts_no_formula(env):
    rows = list(csv.DictReader(io.StringIO(run(env, "audit", "export", "--format", "CSV"))))
    assert rows[0]["summary"].endswith(REASON)
    assert (rows[3]["actor_name"], rows[3]["dag"]) == (f"'{FORMULA.name}", "'-ledger")


def test_the_report_tells_the_story_and_keeps_text_as_text(env):
    record = run(env, "report", "1")
    for fact in ("**Cancelled.**", "approver (UAPPROVER)", "3 untouched", "Audit head:** `3:"):
        assert fact in record
    page = MarkdownIt().enable("table").render(record)
    assert page.count("fix | &lt;img src=x&gt; [a](http://evil) *b* __c__") == 2
    assert [each for each in ("hunter22", "\x1b") if each in record] == []


def test_a_backup_verifies_like_the_original(env, tmp_path):
    run(env, "backup", copy := str(tmp_path / "copy.db"))
    verdict = run(env, "audit", "verify")
    assert verdict.startswith("The log is whole: 4 events")
    assert run({"BACKFILL_BOT_DB": copy}, "audit", "verify", verdict.split()[-1]) == verdict


@pytest.mark.parametrize(
    ("words", "database", "cause"),
    [
        (["report", "9"], None, "There is no request 9"),
        (["audit", "verify", "9:" + "a" * 24], None, "Event 5 was removed"),
        (["audit", "export", "--dates", "03/04/2026"], None, "ambiguous"),
        (["audit", "export", "--dag", "caf\udce9"], None, "not UTF-8"),
        (["backup", "absent/copy.db"], None, "Cannot create"),
        (["audit", "verify"], "", "BACKFILL_BOT_DB is not set"),
        (["questions"], "~nobody-by-this-name/bot.db", "There is no database"),
        (["report", "1"], "x" * 300, "too long"),
        (["report", "1"], __file__, "not a database"),
        (["serve"], "", "SLACK_APP_TOKEN is not set"),
        (["doctor"], "", "AIRFLOW_URL is not set"),
        (["preview", "sales_etl", "2026-02-30"], None, "not in the calendar"),
        (["ask"], None, "Give a question"),
    ],
    ids=lambda value: repr(value)[-25:],
)
def test_a_failure_exits_with_its_cause(env, monkeypatch, words, database, cause):
    output = io.StringIO()
    monkeypatch.setattr(sys, "stdout", output)
    monkeypatch.setattr(sys, "argv", ["backfill-bot", *words])
    monkeypatch.setattr(os, "environ", env if database is None else {"BACKFILL_BOT_DB": database})
    with pytest.raises(SystemExit, match=cause):
        main()
    assert output.closed or output.getvalue() == ""


def test_output_that_cannot_be_written_gives_no_traceback(env):
    command = [sys.executable, "-m", "bot.cli", "audit", "export", "--request", "2"]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed_pipe, Path("/dev/full").open("w") as full_disk:
        started = [
            subprocess.Popen(command, env=env, stdout=out, stderr=subprocess.PIPE, text=True)
            for out in (closed_pipe, full_disk)
        ]
    assert [(each.communicate()[1], each.returncode) for each in started] == [
        ("", 1),
        ("Stopped: [Errno 28] No space left on device.\n", 1),
    ]
