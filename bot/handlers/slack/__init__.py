"""Slack: its listeners, and the sender of the outbox."""
