"""Our values as Block Kit."""
