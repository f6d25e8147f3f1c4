"""Listens for mentions, DMs and visits to the App Home."""

import re
from typing import Any

from slack_bolt import App
from slack_sdk import WebClient

from bot.handlers.slack import question_commands
from bot.handlers.slack.dispatcher import Call, Command, Dispatcher, Lane
from bot.handlers.slack.replies import Reply
from bot.parsing.slack_text import from_slack
from bot.policy.access import Right, Subject, authorize
from bot.views.slack.blocks import Message
from bot.views.slack.help import help_message
from bot.views.slack.request_lists import closed_home_view, home_view
from bot.views.text.say import say
from bot.workflow import inquiries


def register(app: App, dispatcher: Dispatcher, client: WebClient) -> None:
    def take_question(body: dict[str, Any], event: dict[str, Any], reply: Reply) -> None:
        def answer_once(call: Call) -> Message | None:
            with call.context.store.writing() as tables:
                is_new = tables.operations.is_first_delivery(body["event_id"], call.context.now())
            return _answer(call) if is_new else None

        question = re.sub(r"<@\w+>[:,]?", "", from_slack(event.get("text", ""))).strip()
        dispatcher.take(
            Command(answer_once, lane=Lane.QUESTIONS),
            question,
            reply,
            event.get("user_team"),
        )

    @app.event("app_mention")
    def on_mention(body: dict[str, Any], event: dict[str, Any]) -> None:
        if _is_newly_typed(event):
            place = event["channel"], event["ts"], event.get("thread_ts")
            take_question(body, event, Reply(client, event["user"], mention=place))

    @app.event("message")
    def on_message(body: dict[str, Any], event: dict[str, Any]) -> None:
        if event.get("channel_type") == "im" and _is_newly_typed(event):
            take_question(body, event, Reply(client, event["user"]))

    @app.event("app_home_opened")
    def on_home(event: dict[str, Any]) -> None:
        if event.get("tab") == "home":
            dispatcher.take(
                Command(_publish_home),
                "",
                Reply(client, event["user"]),
                None,
            )


def _is_newly_typed(event: dict[str, Any]) -> bool:
    is_plain = event.get("subtype") in (None, "file_share", "thread_broadcast")
    return is_plain and "user" in event and not event.keys() & {"bot_id", "edited"}


def _answer(call: Call) -> Message | None:
    if call.text.lower().strip("?!. ") in ("", "help", "hi", "hello"):
        call.reply.openly(help_message())
        return None
    return question_commands.answer(call, call.text)


def _publish_home(call: Call) -> None:
    if barred := authorize(call.principal, Right.LOOK, Subject()):
        view = closed_home_view(say(barred))
    else:
        view = home_view(inquiries.overview(call.context, call.principal))
    call.reply.client.views_publish(user_id=call.principal.id, view=view)
