"""What we know of a DAG: its tasks, runs, schedule and source. Nothing here does I/O."""
