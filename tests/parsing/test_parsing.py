import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.errors import UserError
from bot.parsing import CLEAR_OPTIONS, OPTIONS, parse_conf, parse_intent, split_command
from bot.parsing.dates import parse_moment, parse_period
from bot.parsing.intent import ClearScope, Intent, Options, Reprocess
from bot.parsing.slack_text import from_slack
from bot.parsing.window import parse_window

seeded = settings(derandomize=True, deadline=None, max_examples=80, database=None)
HEAD = "sales.etl 2026-03-01 2026-03-05"
PLAIN = Intent("sales.etl", parse_period("2026-03-01..2026-03-05"))
EVERY_OPTION = [
    "--reprocess-behavior failed",
    "--max-active-runs 4",
    "--run-backwards",
    """--dag-run-conf '{"region": "eu west"}'""",
    "--no-run-on-latest-version",
    "--except 2026-03-02, 4 Mar 2026",
    "--no-canary",
    "--window 22:00-06:00",
    "--at tomorrow 02:00",
    "--env prod",
    '--reason "late files & retries"',
]
FULL = replace(
    PLAIN,
    exclusions=(parse_period("2026-03-02"), parse_period("2026-03-04")),
    options=Options(
        Reprocess.FAILED, 4, True, {"region": "eu west"}, False, False, parse_window("22-6")
    ),
    start_at=parse_moment("tomorrow 02:00"),
    env="prod",
    reason="late files & retries",
)
MANGLINGS = [
    lambda option: option,
    lambda option: option.replace("--", "—"),
    lambda option: option.replace("--", "–"),
    lambda option: option.replace(" ", "=", 1),
    lambda option: option.replace(" ", "\u00a0"),
    lambda option: option.replace(' "', " “").replace('{"', "{“").replace('"', "”"),
    lambda option: option.replace("'{", "‘{").replace("}'", "}’"),
    lambda option: option.replace(option.split()[0], option.split()[0].upper()),
    lambda option: option.replace("failed", "FAILED"),
    lambda option: f"`{option}`",
    lambda option: f"\r\n{option} \\",
]


def test_defaults_are_safe():
    assert parse_intent(HEAD) == PLAIN


@seeded
@given(st.permutations(EVERY_OPTION), st.data())
def test_order_and_mangling_change_nothing(options, data):
    mangled = [data.draw(st.sampled_from(MANGLINGS))(option) for option in options]
    head = HEAD.replace("sales.etl", "<http://sales.etl|sales.etl>")
    assert parse_intent(from_slack(" ".join([head, *mangled]).replace("&", "&amp;"))) == FULL


@pytest.mark.parametrize(
    "reason",
    [
        "the vendor's file wasn't there",
        "it’s the “vendor” — again",
        '"bad" rows, "worse" totals',
        "'til the users' tables match",
        "fix `orders`",
        "`orders` was empty",
        "off by -5%, after an rm -rf",
        'the 6" {pipe}',
        "asked by <@U123>",
    ],
)
def test_a_reason_keeps_its_punctuation_and_ends_at_the_next_option(reason):
    intent = parse_intent(f"{HEAD} --reason {reason} --env prod")
    assert (intent.reason, intent.env) == (reason, "prod")


def test_a_quoted_reason_may_name_an_option_and_come_first():
    intent = parse_intent(f'--reason "forgot --no-canary" {HEAD}')
    assert intent == replace(PLAIN, reason="forgot --no-canary")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Give a DAG and a date"),
        ("sales_etl", "Give a DAG and a date"),
        ("2026-03-01 sales_etl", "DAG comes before"),
        ("../etl 2026-03-01", "not a DAG id"),
        (f"{'a' * 251} 2026-03-01", "not a DAG id"),
        (f"{HEAD} --max-active-run 3", "Did you mean `--max-active-runs`"),
        (f"{HEAD} --reason fix —run-backward", "Did you mean `--run-backwards`"),
        (f"{HEAD} --reason fix -c x", "`-c` is not an option"),
        (f"{HEAD} --conf {{}}", "Did you mean `--dag-run-conf`"),
        (f"{HEAD} --zzz", "The options are"),
        (f"{HEAD} --max-active-runs 0", "from 1 to"),
        (f"{HEAD} --max-active-runs -2", "from 1 to"),
        (f"{HEAD} --max-active-runs --no-canary", "needs a value"),
        (f'{HEAD} --reason ""', "needs a value"),
        (f"{HEAD} --reprocess-behavior all", "`completed`"),
        (f"{HEAD} --run-backwards=false", "takes no value"),
        (f"{HEAD} --env a --env b", "given twice"),
        (f"{HEAD} --run-on-latest-version --no-run-on-latest-version", "contradict"),
        (f"{HEAD} --dry-run", "`preview`"),
        ("sales_etl --from-date 2026-03-01", "DAG and its dates first"),
        (f"{HEAD} --reason {'x' * 501}", "at most 500"),
        ("x " * 6001, "at most 12,000"),
    ],
    ids=lambda value: value[-30:],
)
def test_refusals(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_intent(text)


@pytest.mark.parametrize(
    ("words", "scope"),
    [
        ("", ClearScope()),
        ("--past --future", ClearScope(past=True, future=True)),
        (
            "--upstream --downstream --only-failed",
            ClearScope(upstream=True, downstream=True, only_failed=True),
        ),
    ],
)
def test_clear_scopes(words, scope):
    assert parse_intent(f"{HEAD} {words}", clear=True) == replace(PLAIN, clear=scope)


@pytest.mark.parametrize("clear", [True, False])
@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--task a, B --task c,a", Options(tasks=("a", "B", "c"))),
        (r"--task-regex '^load_\d{2}.*'", Options(pattern=r"^load_\d{2}.*")),
        ("--Skip-Tasks mail,page --unpause", Options(skip_tasks=("mail", "page"), unpause=True)),
    ],
)
def test_tasks_are_chosen_alike_for_a_run_and_a_clear(words, options, clear):
    assert parse_intent(f"{HEAD} {words}", clear=clear).options == options


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--task ,", "Name 1 to 100"),
        ("--task a --task-regex b", "Keep one"),
        ("--task-regex *load", "not a regular expression"),
        ("--task-regex ^(?!load)", "Look-around"),
        (f"--task-regex {'a' * 201}", "200 characters"),
        ("--dag-run-conf {}", "keeps its conf"),
        ("--reprocess-behavior failed", "--only-failed"),
    ],
)
def test_clear_refusals(options, cause):
    with pytest.raises(UserError, match=cause):
        parse_intent(f"{HEAD} {options}", clear=True)


@pytest.mark.parametrize(
    "text",
    [
        '{"note": "it\'s --at }"}',
        '\'{"note": "it\'s --at }"}\'',
        '```json\n{\n  "note": "it\'s --at }"\n}\n```',
        '"{\\"note\\": \\"it\'s --at }\\"}"',
        "{“note”: “it’s --at }”}",
    ],
)
def test_conf_spellings(text):
    conf = {"note": "it's --at }"}
    assert parse_conf(text) == conf
    intent = parse_intent(f"{HEAD} --dag-run-conf {text} --no-canary")
    assert intent.options == Options(conf=conf, canary=False)


def test_an_empty_conf_is_no_conf():
    assert parse_conf(" \n") == {}
    assert parse_intent(f"{HEAD} --dag-run-conf {{}}").options.conf is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--dag-run-conf token=hunter2", "not a JSON object"),
        ('--dag-run-conf ["hunter2"]', "not a JSON object"),
        ("--dag-run-conf {'token': 'hunter2'}", "character 2"),
        ('--dag-run-conf {"token": "hunter2"', "not valid JSON"),
        ('--dag-run-conf {"token": "hunter2", "token": 1}', "one key twice"),
        ('--dag-run-conf {"token": "hunter2", "n": NaN}', "cannot carry"),
        ('--dag-run-conf {"token": "hunter2\\ud800"}', "cannot carry"),
        ('--dag-run-conf {"hunter2": ' + "[" * 21 + "]" * 21 + "}", "too big"),
        ('--dag-run-conf {"hunter2": ' + "[" * 5000, "too big"),
        ('--dag-run-conf {"token": "' + "hunter2" * 1500 + '"}', "too big"),
        ('--dag-run-conf {"a": 1}, "token": "hunter2"}', "braces"),
        ('{"token": "hunter2"}', "braces"),
        ('--except 2026-03-02 {"token": "hunter2"}', "braces"),
        ('--dag-run-config={"token": "hunter2"}', "Did you mean"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_conf_is_never_repeated(options, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        parse_intent(f"{HEAD} {options}")
    assert "hunter2" not in str(refusal.value)


texts = st.text("ab \"'“”’`\\{}—-=\n", max_size=8)


@seeded
@given(st.dictionaries(texts, texts | st.integers() | st.lists(texts), min_size=1, max_size=3))
def test_valid_json_is_never_altered(conf):
    text = json.dumps(conf, ensure_ascii=False)
    assert parse_intent(f"{HEAD} --dag-run-conf {text} --reason x").options.conf == conf


@seeded
@given(st.lists(st.sampled_from([*OPTIONS, *CLEAR_OPTIONS, "3"]) | texts), st.booleans())
def test_any_options_give_an_intent_or_a_user_error(words, clear):
    try:
        intent = parse_intent(" ".join([HEAD, *words]), clear=clear)
    except UserError:
        return
    assert (intent.dag_id, intent.period) == (PLAIN.dag_id, PLAIN.period)


def test_simple_commands():
    words = split_command("—TAG “big data” last `7` days --now", {"--tag": True, "--now": False})
    assert words.positional == ("last", "7", "days")
    assert (words.get("--tag"), words.has("--now"), words.get("--env")) == ("big data", True, None)
    with pytest.raises(UserError, match="Did you mean `--after-batch`"):
        split_command("3 --after", {"--after-batch": False})
