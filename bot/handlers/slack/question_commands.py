"""Questions: answered from an article, or worked out for a schedule or a DAG."""

from bot.answers.computed import UnpauseQuestion
from bot.errors import UserError
from bot.handlers.slack import plan_commands
from bot.handlers.slack.dispatcher import Call, Command, Lane
from bot.parsing import split_command
from bot.parsing.intent import Intent
from bot.planning.simulate import Scenario, parse_scenario, simulate
from bot.policy.access import Right, Subject, authorize
from bot.views.slack import blocks
from bot.views.slack.article_cards import answer_message, article_message
from bot.views.slack.blocks import Message
from bot.views.slack.schedules import forecast_message, simulation_message
from bot.workflow import answering, inquiries


def answer(call: Call, question: str) -> Message | None:
    """What tells of a real DAG goes to the asker alone, and the rest to whoever is listening."""
    context, major = call.context, call.context.airflow_major
    may_not_look = authorize(call.principal, Right.LOOK, Subject())
    deployment = None if may_not_look else context.deployment(None)
    match answering.computable(question, deployment, context.now()):
        case Intent() as intent:
            return plan_commands.show(call, intent)
        case UnpauseQuestion(dag_id):
            return _forecast(call, dag_id, env=None)
        case Scenario() as scenario:
            call.reply.openly(simulation_message(simulate(scenario), major))
        case _:
            found = call.knowledge.answer(question, major)
            question_id = answering.record(context, call.principal, question, found)
            call.reply.openly(answer_message(found, question_id, major))
    return None


def ask(call: Call) -> Message | None:
    if not call.text:
        raise UserError("Ask away, as in `/backfill ask why did my DAG start 700 runs?`")
    return answer(call, call.text)


def article(call: Call) -> Message:
    *numbers, article_id = call.text.split() or [""]
    found = call.knowledge.article(article_id) or call.knowledge.article(article_id.lower())
    if found is None:
        raise UserError(
            f"There is no article `{article_id[:80]}`. Try `/backfill ask` with a question."
        )
    question_id = _question(call, "".join(numbers))
    answering.choose(call.context, question_id, found.id)
    return article_message(found, question_id, call.context.airflow_major)


def helpful(call: Call) -> Message:
    answering.rate(call.context, _question(call, call.text), helpful=True)
    return blocks.notice("Thank you.")


def unhelpful(call: Call) -> Message:
    answering.rate(call.context, _question(call, call.text), helpful=False)
    return blocks.notice("Sorry. I have put the question on the team's list of what to write next.")


def run_simulation(call: Call) -> Message:
    scenario = parse_scenario(call.text, call.context.now())
    return simulation_message(simulate(scenario), call.context.airflow_major)


def unpause(call: Call) -> Message:
    words = split_command(call.text, {"--env": True})
    if len(words.positional) != 1:
        raise UserError("Name one DAG, as in `/backfill unpause sales_etl`. It only forecasts.")
    return _forecast(call, words.positional[0], words.get("--env"))


def _forecast(call: Call, dag_id: str, env: str | None) -> Message:
    forecast = inquiries.forecast(call.context, call.principal, dag_id, env)
    return forecast_message(forecast, call.context.deployment(env).name)


def _question(call: Call, number: str) -> int:
    """The one that a button names, or else the person's latest."""
    return (
        int(number[:12]) if number.isdecimal() else answering.latest(call.context, call.principal)
    )


COMMANDS = {
    "ask": Command(ask, lane=Lane.QUESTIONS),
    "article": Command(article),
    "helpful": Command(helpful),
    "unhelpful": Command(unhelpful),
    "simulate": Command(run_simulation, lane=Lane.QUESTIONS),
    "unpause": Command(unpause, lane=Lane.AIRFLOW),
}
