"""Says why a call to Airflow failed, and what to do about it."""

import logging
from http import HTTPStatus

import urllib3

from bot import wording
from bot.airflow.errors import AirflowError, ForbiddenError, NotFoundError, RefusedError
from bot.config import AirflowSettings

LONGEST_DETAIL = 300
# A proxy sends these when it gives up waiting, while Airflow may still be at work.
GAVE_UP = (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT, HTTPStatus.REQUEST_TIMEOUT)

log = logging.getLogger(__name__)


def of_reply(settings: AirflowSettings, what: str, status: int, body: object) -> AirflowError:
    detail = str(body.get("detail") or "") if isinstance(body, dict) else ""
    if status == HTTPStatus.UNAUTHORIZED or (status == HTTPStatus.FORBIDDEN and "JWT" in detail):
        return of_login(settings)
    if status == HTTPStatus.FORBIDDEN:
        return ForbiddenError(
            f"The bot's Airflow user has no permission to {what}. An admin should grant it; "
            "`backfill-bot doctor` lists what is missing.",
            status,
        )
    if status < HTTPStatus.BAD_REQUEST:
        return AirflowError(
            f"What answered at {settings.url} is not Airflow's API (HTTP {status}). "
            f"An admin should check AIRFLOW_URL{settings.suffix}, and any login proxy."
        )
    # Only plain sentences are repeated: the longer forms can quote the conf that was sent.
    said = detail[:LONGEST_DETAIL] if detail[:1] not in "[{" else ""
    message = f"Airflow could not {what}: HTTP {status}. {said}".strip()
    is_from_a_proxy = status > HTTPStatus.INTERNAL_SERVER_ERROR and not detail
    if is_from_a_proxy or status in GAVE_UP:
        return AirflowError(message)
    return (NotFoundError if status == HTTPStatus.NOT_FOUND else RefusedError)(message, status)


def of_network(settings: AirflowSettings, what: str, error: Exception) -> AirflowError:
    url = settings.url
    log.warning("Could not %s at %s: %s", what, url, error)
    match error:
        case urllib3.exceptions.SSLError():
            return AirflowError(
                f"The TLS certificate at {url} could not be verified. If it comes from a "
                f"private CA, an admin should set AIRFLOW_CA_FILE{settings.suffix}."
            )
        case urllib3.exceptions.ConnectTimeoutError():
            message = f"I cannot reach Airflow at {url}. Check that it is up, and then try again."
            return RefusedError(message, status=0)
        case _:
            return AirflowError(
                f"Airflow at {url} gave no reply when asked to {what}. Try again shortly."
            )


def of_rate_limit(seconds: float) -> RefusedError:
    message = f"Airflow has asked the bot to slow down. Try again in {wording.duration(seconds)}."
    return RefusedError(message, HTTPStatus.TOO_MANY_REQUESTS)


def of_login(settings: AirflowSettings) -> RefusedError:
    names = ["USERNAME", "PASSWORD"]
    if settings.token or settings.token_command:
        names = ["TOKEN" if settings.token else "TOKEN_COMMAND"]
    variables = " and ".join(f"AIRFLOW_{name}{settings.suffix}" for name in names)
    message = f"Airflow did not accept the bot's login. An admin should check {variables}."
    return RefusedError(message, HTTPStatus.UNAUTHORIZED)
