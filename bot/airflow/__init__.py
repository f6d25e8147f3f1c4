"""The only code that talks to Airflow. It returns our own types."""

from bot.airflow.api import Airflow, Backfills, Holding
from bot.airflow.connection import Connection
from bot.airflow.errors import (
    AirflowError,
    ForbiddenError,
    NotFoundError,
    RefusedError,
    UnsupportedError,
)

__all__ = [
    "Airflow",
    "AirflowError",
    "Backfills",
    "Connection",
    "ForbiddenError",
    "Holding",
    "NotFoundError",
    "RefusedError",
    "UnsupportedError",
]
