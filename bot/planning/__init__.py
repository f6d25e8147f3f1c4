"""From an Intent and what Airflow shows to a Plan, with its findings. Nothing here does I/O."""
