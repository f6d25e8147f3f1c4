"""The ways in which a call to Airflow fails."""

from bot.errors import UserError


class AirflowError(UserError):
    """A call failed. Unless it is a `RefusedError`, Airflow may yet carry it out."""

    code = "airflow_failed"


class RefusedError(AirflowError):
    """Airflow is no longer at work on the call. After a 5xx, it may have done part of it."""

    code = "airflow_refused"

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    @property
    def changed_nothing(self) -> bool:
        return self.status < 500


class ForbiddenError(RefusedError):
    code = "airflow_forbidden"


class NotFoundError(RefusedError):
    code = "airflow_not_found"


class UnsupportedError(AirflowError):
    code = "airflow_unsupported"
