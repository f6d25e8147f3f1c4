"""The bot accepts the commands that the articles tell people to send."""

from datetime import UTC, datetime

import pytest

from bot.parsing import parse_intent
from bot.planning.simulate import parse_scenario, simulate
from tests.knowledge.reading import CODE

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def examples(*verbs):
    for code in CODE:
        match code.text.split(maxsplit=2):
            case ["/backfill", verb, arguments] if verb in verbs:
                yield pytest.param(verb, arguments, id=code.article)


@pytest.mark.parametrize(("verb", "arguments"), list(examples("preview", "run", "clear")))
def test_request_parses(verb, arguments):
    intent = parse_intent(arguments, clear=verb == "clear")
    assert intent.dag_id == arguments.split()[0]
    assert (intent.clear is not None) == (verb == "clear")
    assert verb != "run" or "--reason" in arguments


@pytest.mark.parametrize(("verb", "arguments"), list(examples("simulate")))
def test_simulation_shows_runs_for_both_versions(verb, arguments):
    airflow3, airflow2 = simulate(parse_scenario(arguments, NOW))
    assert airflow3.count + airflow2.count > 0
