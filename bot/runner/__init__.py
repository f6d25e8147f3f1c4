"""Sees approved requests through: it observes Airflow, has `requests.decide` decide, and acts."""
