"""Retired and paused, but now and then somebody needs an old export again."""

import pendulum

try:
    from airflow.sdk import dag, task
except ImportError:  # Airflow 2
    from airflow.decorators import dag, task


@dag(
    schedule="@daily",
    start_date=pendulum.datetime(2026, 1, 1, tz="UTC"),
    catchup=False,
    is_paused_upon_creation=True,
    tags=["example"],
)
def legacy_export():
    @task
    def export(ds=None):
        print(f"Exported {ds}")

    export()


legacy_export()
