"""Requests, their legs and outcomes, and the runner's `decide`. Nothing here does I/O."""
