"""Hands a shell's words to the parser that reads Slack's commands."""

from collections.abc import Sequence


def as_typed(words: Sequence[str]) -> str:
    """The words on one line, quoted where the shell had kept spaces together."""
    if len(words) == 1:
        return words[0]
    return " ".join(f'"{word}"' if " " in word and word[0] not in "-{" else word for word in words)
