"""Questions, and commands gone wrong, through real Bolt, with Airflow down."""

import re

import pytest

from bot.handlers.slack.commands import COMMANDS
from bot.views.slack.help import help_message
from bot.workflow import inquiries
from tests.support import samples
from tests.support.slack_user import BOT

QUESTION = "how do I disable catchup?"
NEEDS_NO_WORDS = {"status", "audit", "help", "helpful", "unhelpful"}
NONSENSE = ["404 --bogus “unclosed <!channel> &", "²" + "9" * 30]


@pytest.mark.parametrize(
    ("typed", "place", "is_private"),
    [
        (f"ask {QUESTION}", "channel", True),
        (QUESTION, "channel", True),
        (f"<@{BOT}> {QUESTION}", "channel", False),
        (QUESTION, "dm", False),
    ],
)
def test_a_question_is_answered_where_it_was_asked_even_for_a_guest(rig, typed, place, is_private):
    answer = rig.guest.command(typed, place=place)
    assert "catchup=False" in str(answer)
    assert answer.ephemeral == is_private
    assert answer["channel"].startswith("D") == (place == "dm")


@pytest.mark.parametrize(("place", "mention"), [("dm", ""), ("channel", f"<@{BOT}> ")])
def test_a_redelivered_event_is_answered_once(rig, place, mention):
    user, question = rig.approver2, f"zebra quiche {len(place) * 111}"
    user.command(mention + question, place=place)
    user.redeliver()
    user.redeliver()
    # Stopping waits for the work in hand, and the record has to outlast a restart.
    rig.start()
    user.redeliver()
    user.command(mention + "help", place=place)
    assert re.search(rf"(?m)^ +1 +0  {question}$", rig.cli("questions"))


def test_feedback_decides_what_is_listed_to_write_next(rig):
    user = rig.requester
    answer = user.command(f"ask {QUESTION}")
    user.reply_to(user.click(answer, "Not helpful"))
    assert f"1  {QUESTION}  [disable-catchup]" in rig.cli("questions")
    user.command("helpful")
    assert QUESTION not in rig.cli("questions")


def test_an_unknown_command_is_offered_the_nearest(rig):
    assert "Did you mean `approve`?" in str(rig.requester.command("aprove 1"))


def test_help_names_every_verb_but_the_answers_buttons():
    text = str(help_message().blocks)
    missing = {verb for verb in COMMANDS if not re.search(rf"`(/backfill )?{verb}\b", text)}
    assert missing == {"article", "helpful", "unhelpful", "help"}


@pytest.mark.parametrize("verb", sorted(COMMANDS.keys() - {"freeze"}))
def test_bad_arguments_get_a_plain_answer(rig, verb):
    user = rig.approver
    sent = [user.say(f"/backfill {verb} {words}") for words in ("", *NONSENSE)]
    bare, *replies = (str(user.reply_to(ts)) for ts in sent)
    assert bare.startswith("⚠️") == (verb not in NEEDS_NO_WORDS)
    for reply in (bare, *replies):
        assert "Something went wrong" not in reply
        assert "<!channel>" not in reply


@pytest.mark.parametrize("typed", ["freeze", "freeze " + "x" * 501, "freeze why --env mars"])
def test_a_bad_freeze_freezes_nothing(rig, typed):
    assert str(rig.approver.command(typed)).startswith("⚠️")
    assert "frozen" not in [event["event"] for event in rig.events()]


def test_a_request_can_be_looked_into_while_airflow_is_down(rig):
    context = samples.context(rig.folder / "bot.db", now=rig.now)
    number, user = samples.file(context, samples.plan("ledger")).id, rig.requester
    assert "3 runs: 3 new" in str(user.command(f"plan {number}"))
    assert "waiting for approval" in str(user.command(f"why {number}"))
    for narrowed in (number, "LEDGER --by @requester --dates last 6 hours"):
        assert "Asked for 3 new runs" in str(user.command(f"audit {narrowed}"))
    assert "no events" in str(user.command("audit ledger --dates 2020"))
    user.command(f"status {number} --csv")
    user.wait_for("I have sent you the list")
    assert user.files()[f"request-{number}-results.csv"].count(b'"untouched"') == 3


def test_an_unexpected_error_gives_a_reference_that_is_in_the_log(rig, monkeypatch, caplog):
    def fail(*_):
        raise RuntimeError("an internal detail")

    monkeypatch.setattr(inquiries, "overview", fail)
    reply = str(rig.requester.command("status"))
    reference = re.search(r"reference: `(\w+)`", reply)[1]
    assert "an internal detail" not in reply
    assert re.search(rf"(?s){reference}.*an internal detail", caplog.text)
