"""`doctor`'s checks of Slack: the tokens, the scopes, and what the policy names."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from importlib.resources import files

from slack_sdk import WebClient
from slack_sdk.socket_mode.websocket_client import SocketModeClient

from bot import wording
from bot.config import SlackSettings
from bot.errors import UserError
from bot.handlers.slack.people import Directory, Recency
from bot.handlers.slack.slack_errors import SLACK_FAILURES, error_code, header
from bot.handlers.slack.socket_mode import shake_hands
from bot.policy.rules import Policy
from bot.policy.values import is_group
from bot.workflow.doctor import Check

MANIFEST = files("bot.handlers.slack") / "manifest.json"


def slack_checks(
    client: WebClient, settings: SlackSettings, policies: Iterable[Policy]
) -> Iterator[Check]:
    yield "Slack bot token", partial(_bot_token, client)
    yield "Slack app token", partial(_app_token, client, settings.app_token)
    policies = list(policies)
    for channel in sorted({channel for policy in policies for channel in policy.channels}):
        yield f"Slack channel {channel}", partial(_channel, client, channel)
    for member in sorted({member for policy in policies for member in policy.everyone_named}):
        yield f"Slack member {member}", partial(_member, client, member)


def _explained(error: Exception, fix: str) -> UserError:
    if code := error_code(error):
        return UserError(f"Slack answered `{code}`. {fix}")
    return UserError(f"Slack cannot be reached ({error}). Check the network and any proxy.")


def _bot_token(client: WebClient) -> str:
    try:
        response = client.auth_test()
    except SLACK_FAILURES as error:
        raise _explained(
            error, "Copy SLACK_BOT_TOKEN from the app's OAuth & Permissions page."
        ) from None
    granted = header(response, "x-oauth-scopes")
    needed = json.loads(MANIFEST.read_text())["oauth_config"]["scopes"]["bot"]
    if missing := sorted(set(needed) - {scope.strip() for scope in granted.split(",")}):
        raise UserError(
            f"It lacks {wording.names(missing)}. Apply `backfill-bot manifest`, and reinstall the "
            "app."
        )
    return f"{response['user']} in {response['team']}, with every scope"


def _app_token(client: WebClient, token: str) -> str:
    try:
        with closing(
            SocketModeClient(token, web_client=client, auto_reconnect_enabled=False)
        ) as socket:
            shake_hands(socket)
    except SLACK_FAILURES as error:
        raise _explained(
            error, "SLACK_APP_TOKEN must be an app-level token with `connections:write`."
        ) from None
    return "opened Socket Mode"


def _channel(client: WebClient, channel_id: str) -> str:
    try:
        channel = client.conversations_info(channel=channel_id)["channel"]
    except SLACK_FAILURES as error:
        raise _explained(error, "Check the id, and invite the bot to the channel.") from None
    if not channel.get("is_member"):
        raise UserError(
            f"The bot is not in #{channel['name']}. Type `/invite @backfill-bot` there."
        )
    return f"#{channel['name']}"


def _member(client: WebClient, member: str) -> str:
    directory = Directory(client, [member] if is_group(member) else [])
    if not is_group(member):
        person = directory.principal(member, None, 0, Recency.FRESH)
        if person.barred:
            raise UserError(
                "That is not an active, full member of the workspace. Correct the config."
            )
        return person.name
    try:
        users = directory.read_groups().get(member)
    except SLACK_FAILURES as error:
        raise _explained(error, "User groups need a paid plan and `usergroups:read`.") from None
    if not users:
        raise UserError("That user group is empty, or does not exist. Correct the config.")
    return f"a group of {len(users)}"
