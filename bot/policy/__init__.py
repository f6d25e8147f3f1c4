"""The policy's rules, and who may do what under them. Nothing here does I/O."""
