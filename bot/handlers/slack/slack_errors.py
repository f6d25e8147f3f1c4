"""The ways in which a call to Slack fails."""

from http.client import HTTPException

from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

# slack-sdk lets the standard library's network errors through as they are.
SLACK_FAILURES = (SlackClientError, OSError, HTTPException)


def error_code(error: Exception) -> str | None:
    """Slack's own word for a refusal, or None if it gave none."""
    if isinstance(error, SlackApiError) and isinstance(error.response.data, dict):
        return error.response.data.get("error")
    return None


def header(response: SlackResponse, name: str) -> str:
    return next((str(value) for key, value in response.headers.items() if key.lower() == name), "")
