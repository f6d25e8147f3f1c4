"""Our values as plain words, for Slack, the terminal and the audit log alike."""
