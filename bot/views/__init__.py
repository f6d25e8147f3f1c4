"""Our values as words, Block Kit and rows of data. Nothing here does I/O."""
