from dataclasses import replace

import pytest

from bot.errors import UserError
from bot.parsing import is_pasted, parse_intent
from bot.parsing.dates import parse_period
from bot.parsing.intent import ClearScope, Intent, Options, Reprocess
from bot.parsing.slack_text import from_slack
from bot.views.text.say import say

V2 = "airflow dags backfill -s 2024-03-01 -e 2024-03-05 my_dag"
V3 = "airflow backfill create --dag-id my_dag --from-date 2024-03-01 --to-date 2024-03-05"
CLEAR = "airflow tasks clear my_dag -s 2024-03-01 -e 2024-03-05"
PLAIN = Intent("my_dag", parse_period("2024-03-01..2024-03-05"), pasted=True)


def cases(table):
    """Each row of a table, once for each spelling of its flag."""
    return [(f"{command} {flag}", *rest) for command, flags, *rest in table for flag in flags]


@pytest.mark.parametrize(
    "text",
    [
        V2,
        V3,
        f"$ {V2}",
        f"(venv) ana@box:~/dags$ /opt/venv/bin/{V3}",
        f"```bash\n# last week\n$ {V2}\n```",
        f"`{V3}`",
        V3.replace(" --", " \\\r\n    --"),
        V3.replace(" --", " \\\n&gt; --"),
        V3.replace(" --", " \\ —"),
        V2.replace(" -", " –"),
        "Airflow DAGs Backfill --start_date='2024-03-01' -E \"2024-03-05\" my_dag",
    ],
)
def test_pasting(text):
    assert is_pasted(from_slack(text))
    assert parse_intent(from_slack(text)) == PLAIN


@pytest.mark.parametrize(
    "text",
    [
        "airflow 2024-03-01",
        f"why does {V2} fail?",
        "airflow dags backfill is gone in version 3",
        "airflow dags backfill --reset-dagruns does what?",
        "airflow dags list -o json",
    ],
)
def test_other_text_is_not_a_pasted_command(text):
    assert not is_pasted(text)


def test_our_options_may_follow_a_code_block():
    intent = parse_intent(from_slack(f"```{V2}``` --reason it's late --no-canary"))
    assert intent == replace(PLAIN, reason="it's late", options=Options(canary=False))


HONOURED = [
    (V2, ["-B", "--run-backwards"], {"options": Options(run_backwards=True)}),
    (V2, ["""-c '{"a": 1}'""", '--conf {"a": 1}'], {"options": Options(conf={"a": 1})}),
    (V2, ["-n", "--dry-run"], {"dry_run": True}),
    (V3, ["--dry-run"], {"dry_run": True}),
    (V3, ["--reprocess-behavior failed"], {"options": Options(Reprocess.FAILED)}),
    (V3, ["--max-active-runs 4"], {"options": Options(max_active_runs=4)}),
    (V3, ["--run-backwards"], {"options": Options(run_backwards=True)}),
    (V3, ["""--dag-run-conf='{"a": 1}'"""], {"options": Options(conf={"a": 1})}),
    (V3, ["--run-on-latest-version"], {"options": Options(latest_version=True)}),
    (V3, ["--no-run-on-latest-version"], {"options": Options(latest_version=False)}),
    (
        CLEAR,
        ["-t '^a|b'", "--task-regex ^a|b"],
        {"clear": ClearScope(), "options": Options(pattern="^a|b")},
    ),
    (V2, ["-t ^a", "--task-regex ^a"], {"options": Options(pattern="^a")}),
    (CLEAR, ["-u", "--upstream"], {"clear": ClearScope(upstream=True)}),
    (CLEAR, ["-d", "--downstream"], {"clear": ClearScope(downstream=True)}),
    (CLEAR, ["-f", "--only-failed"], {"clear": ClearScope(only_failed=True)}),
    (CLEAR, ["-dt a"], {"clear": ClearScope(downstream=True), "options": Options(pattern="a")}),
]
NOTED = [
    (V2, ["--reset-dagruns"], "--reset-dagruns", Options(Reprocess.COMPLETED)),
    (V2, ["--rerun-failed-tasks"], "--rerun-failed-tasks", Options(Reprocess.FAILED)),
    (V2, ["--max-active-runs 2"], "airflow backfill create", Options(max_active_runs=2)),
    *(
        (command, flags, flags[-1].split()[0], Options())
        for command, flags in [
            (V2, ["-I", "--ignore-first-depends-on-past"]),
            (V2, ["--continue-on-failures"]),
            (V2, ["--delay-on-limit 1.5"]),
            (V2, ["-l", "--local"]),
            (V2, ["-x", "--donot-pickle"]),
            (V2, ["-S dags/", "--subdir dags/"]),
            (V2, ["-v", "--verbose"]),
            (V2, ["-y", "--yes"]),
            (CLEAR, ["-S dags/", "--subdir dags/"]),
            (CLEAR, ["-B main", "--bundle-name main"]),
            (CLEAR, ["-x", "--exclude-subdags"]),
            (CLEAR, ["-X", "--exclude-parentdag"]),
            (CLEAR, ["-v", "--verbose"]),
            (CLEAR, ["-y", "--yes"]),
        ]
    ),
]
REFUSED = [
    (V2, ["-i", "--ignore-dependencies"], "waits for upstream"),
    (V2, ["-m", "--mark-success", "-ym"], "never ran"),
    (V2, ["--pool small"], "--max-active-runs"),
    (V2, ["--disable-retry"], "retries"),
    (V2, ["--treat-dag-as-regex", "--treat-dag-id-as-regex"], "many DAGs"),
    (V2, ["--reset-db-runs"], "spelt `--reset-dagruns`"),
    (V2, ["--reset-dagruns --reprocess-behavior none"], "Keep one"),
    (V2, ["other_dag", f"&& {V3[:16]}"], "one DAG id"),
    (V3, ["--reset-dagruns"], "--reprocess-behavior completed"),
    (CLEAR, ["-r", "--only-running"], "leaves running runs alone"),
    (CLEAR, ["-R", "--dag-regex"], "many DAGs"),
    (CLEAR, ["--task-id load"], "spelt `--task-regex`"),
    ("airflow dags backfill my_dag", ["-S 2024-03-01 -E 2024-03-05"], "small `-s`"),
    ("airflow dags backfill", ["-s 2024-03-01"], "names no DAG"),
    ("airflow tasks clear my_dag", ["-y"], "Give the range"),
    ("airflow backfill create --dag-id my_dag", ["--from-date 2024-03-01"], "Give the range"),
    ("airflow dags delete", ["my_dag"], "I do not run"),
]


@pytest.mark.parametrize(("text", "changes"), cases(HONOURED))
def test_honoured_flags(text, changes):
    assert parse_intent(text) == replace(PLAIN, **changes)


@pytest.mark.parametrize(("text", "named", "options"), cases(NOTED))
def test_translated_flags(text, named, options):
    intent = parse_intent(text)
    (note,) = map(say, intent.notes)
    assert f"`{named}`" in note
    assert (intent.dag_id, intent.period, intent.options) == ("my_dag", PLAIN.period, options)


@pytest.mark.parametrize(("text", "reason"), cases(REFUSED))
def test_refused_flags(text, reason):
    with pytest.raises(UserError, match=reason):
        parse_intent(text)


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("airflow dags backfill my_dag -s 2024-03-01", None),
        ("airflow tasks clear my_dag -s 2024-03-01", ClearScope(future=True)),
        ("airflow tasks clear my_dag -e 2024-03-01", ClearScope(past=True)),
    ],
)
def test_a_missing_end_means_what_it_does_to_airflow(text, scope):
    intent = parse_intent(text)
    assert (intent.period, intent.clear, len(intent.notes)) == (parse_period("20240301"), scope, 1)


def test_a_wrapper_is_dropped_with_a_note():
    intent = parse_intent(f"kubectl exec -n airflow deploy/scheduler -- {V2}")
    assert "--env" in say(intent.notes[0])
    assert replace(intent, notes=()) == PLAIN


def test_clear_does_not_launch_a_backfill():
    with pytest.raises(UserError, match="not a clear"):
        parse_intent(V2, clear=True)
