"""Loads a day's invoices and mails the customers, which must not happen twice."""

import pendulum

try:
    from airflow.sdk import dag, task, task_group
except ImportError:  # Airflow 2
    from airflow.decorators import dag, task, task_group

DAYS_WITHOUT_REGION = {"2026-03-02", "2026-03-03"}


@dag(
    schedule="@daily",
    start_date=pendulum.datetime(2026, 1, 1, tz="UTC"),
    catchup=False,
    is_paused_upon_creation=False,
    tags=["billing"],
)
def invoices():
    @task
    def extract(ds=None):
        invoice = {"day": ds} if ds in DAYS_WITHOUT_REGION else {"day": ds, "region": "eu"}
        print(f"Read the invoices of {invoice['region']}")

    @task_group
    def load():
        @task
        def lines(currency):
            print(f"Loaded the lines in {currency}")

        @task
        def totals():
            print("Summed the lines")

        lines.expand(currency=["EUR", "USD"]) >> totals()

    @task
    def send_mail():
        print("Mailed the customers")

    @task
    def notify_finance():
        print("Told the finance team")

    extract() >> load() >> [send_mail(), notify_finance()]


invoices()
