"""Ways to answer the person who asked."""

import logging
from dataclasses import dataclass

from slack_sdk import WebClient
from slack_sdk.webhook import WebhookClient

from bot.handlers.slack.slack_errors import SLACK_FAILURES
from bot.views.slack.blocks import Message

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reply:
    client: WebClient
    user: str
    response_url: str | None = None
    # Whether the answer takes the place of the private message that was clicked.
    replaces: bool = False
    # Where the bot was mentioned: the channel, the message, and the thread it is already in.
    mention: tuple[str, str, str | None] | None = None

    def privately(self, message: Message) -> None:
        if self.mention:
            # Slack would hide a private message in a thread that does not exist yet.
            channel, _, thread = self.mention
            self.client.chat_postEphemeral(
                channel=channel,
                user=self.user,
                thread_ts=thread,
                text=message.text,
                blocks=message.blocks,
            )
        elif not self._respond(message):
            self._post(message, self.user)

    def openly(self, message: Message) -> None:
        """In the thread, if the question was asked in front of others."""
        if self.mention:
            channel, ts, thread = self.mention
            self._post(message, channel, thread or ts)
        else:
            self.privately(message)

    def upload(self, name: str, content: str) -> None:
        """By DM, since a file cannot be shown to one person in a channel."""
        channel = self.client.chat_postMessage(channel=self.user, text="Here is your list.")[
            "channel"
        ]
        self.client.files_upload_v2(channel=channel, filename=name, content=content)

    def _respond(self, message: Message) -> bool:
        if self.response_url is None:
            return False
        try:
            response = WebhookClient(self.response_url, timeout=self.client.timeout).send(
                text=message.text,
                blocks=message.blocks,
                response_type="ephemeral",
                replace_original=self.replaces,
            )
        except SLACK_FAILURES as error:
            log.warning("A response did not reach Slack: %s", error)
            return False
        if response.status_code != 200:
            log.warning("Slack refused a response: %s %s", response.status_code, response.body)
        return response.status_code == 200

    def _post(self, message: Message, channel: str, thread: str | None = None) -> None:
        self.client.chat_postMessage(
            channel=channel,
            thread_ts=thread,
            text=message.text,
            blocks=message.blocks,
            unfurl_links=False,
        )
