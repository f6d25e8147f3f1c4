"""Has no schedule: it reloads the one day that it is given as a param."""

import pendulum

try:
    from airflow.sdk import Param, dag, task
except ImportError:  # Airflow 2
    from airflow.decorators import dag, task
    from airflow.models.param import Param


@dag(
    schedule=None,
    start_date=pendulum.datetime(2026, 1, 1, tz="UTC"),
    is_paused_upon_creation=False,
    params={"day": Param("2026-01-01", type="string", format="date")},
    tags=["example"],
)
def reload():
    @task
    def reload_day(params=None):
        print(f"Reloaded {params['day']}")

    reload_day()


reload()
