"""Our values as data for scripts: JSON, and CSV of the same rows."""
