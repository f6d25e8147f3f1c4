"""Splits a command into plain words and flags with their values.

This is not `shlex`, because chat is not a shell: apostrophes stand alone, quotes curl, `--`
arrives as a long dash, JSON comes unquoted and any part may be set in backticks.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import Enum, auto

from bot.errors import UserError
from bot.parsing.conf import read_conf

LONGEST_COMMAND = 12_000
_DASH = r"\-\u2010-\u2015\u2212"
_FLAG = re.compile(rf"([{_DASH}]{{1,3}})([A-Za-z][\w{_DASH}]*)(=?)")
# A backslash before a space is what is left of a shell's line continuation.
_TOKEN = re.compile(
    r"""
      ["“”„](?P<double>[^"“”„]*)["“”](?=[\s`,\\]|$)
    | ['‘’‚](?P<single>(?:[^'‘’‚]|(?<=\w)['’](?=\w))*)['‘’](?=[\s`,\\]|$)
    | (?P<bare>(?:[^\s`\\]|\\(?=[^\s`]))+)
    """,
    re.VERBOSE,
)


class Takes(Enum):
    """What follows a flag."""

    NOTHING = auto()
    WORD = auto()
    # Words joined by commas.
    LIST = auto()
    # Everything up to the next flag, as typed.
    PHRASE = auto()
    JSON = auto()


@dataclass(frozen=True)
class Grammar:
    flags: Mapping[str, Takes]
    # Other spellings of a flag, such as `-s` for `--start-date`.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Flags that are known and not accepted, each with the reason.
    refused: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Words:
    positional: tuple[str, ...]
    # In the order given. A flag that takes nothing has the value "".
    flags: tuple[tuple[str, str], ...] = ()

    def has(self, flag: str) -> bool:
        return bool(self.every(flag))

    def get(self, flag: str) -> str | None:
        values = self.every(flag)
        if len(set(values)) > 1:
            raise UserError(f"`{flag}` is given twice, with different values. Keep one.")
        return values[0] if values else None

    def every(self, flag: str) -> tuple[str, ...]:
        return tuple(value for name, value in self.flags if name == flag)

    def choice(self, yes: str, no: str) -> bool | None:
        """Which of two opposite flags was given, if either."""
        if self.has(yes) and self.has(no):
            raise UserError(f"`{yes}` and `{no}` contradict each other. Keep one.")
        return self.has(yes) if self.has(yes) or self.has(no) else None


def split_command(text: str, flags: Mapping[str, bool]) -> Words:
    """Split a simple command. `flags` says of each flag whether one word follows it."""
    kinds = {name: Takes.WORD if valued else Takes.NOTHING for name, valued in flags.items()}
    return read_words(text, Grammar(kinds))


def read_words(text: str, grammar: Grammar) -> Words:
    if len(text) > LONGEST_COMMAND:
        raise UserError(f"A command can have at most {LONGEST_COMMAND:,} characters.")
    return _Reader(text, grammar).read()


@dataclass
class _Reader:
    text: str
    grammar: Grammar
    position: int = 0
    positional: list[str] = field(default_factory=list)

    def read(self) -> Words:
        flags: list[tuple[str, str]] = []
        while token := self._peek():
            names, self.position = self._flags_at(token)
            if not names:
                self.positional.append(_unquoted(token))
            flags += [(name, self._value(name)) for name in names]
        return Words(tuple(self.positional), tuple(flags))

    def _peek(self) -> re.Match[str] | None:
        return _TOKEN.search(self.text, self.position)

    def _next_word(self) -> re.Match[str] | None:
        """Take the next token, unless it is a flag."""
        token = self._peek()
        if token is None or self._flags_at(token)[0]:
            return None
        self.position = token.end()
        return token

    def _flags_at(self, token: re.Match[str]) -> tuple[list[str], int]:
        """The flags that a token stands for, if any, and where what follows them starts."""
        found = _FLAG.match(self.text, token.start())
        if not found:
            return [], token.end()
        dashes, letters, equals = found.groups()
        name = "--" + re.sub(rf"[_{_DASH}]", "-", letters.lower())
        for spelling in (f"-{letters}", f"-{letters.lower()}", name):
            if flag := self._known(spelling):
                if equals and self.grammar.flags.get(flag) is Takes.NOTHING:
                    raise UserError(f"`{flag}` takes no value. Give it alone, or leave it out.")
                return [flag], found.end()
        if dashes != "-":
            return [name], found.end()
        cluster = [flag for letter in letters if (flag := self._known(f"-{letter}"))]
        takes_early = any(
            self.grammar.flags.get(f, Takes.NOTHING) != Takes.NOTHING for f in cluster[:-1]
        )
        if len(cluster) == len(letters) and not takes_early:
            return cluster, found.end()
        return [name if len(letters) > 1 else f"-{letters}"], found.end()

    def _known(self, spelling: str) -> str | None:
        flag = self.grammar.aliases.get(spelling, spelling)
        return flag if flag in self.grammar.flags or flag in self.grammar.refused else None

    def _value(self, flag: str) -> str:
        takes = self.grammar.flags.get(flag)
        if takes is None:
            raise UserError(self.grammar.refused.get(flag) or _unknown(flag, self.grammar))
        if takes is Takes.NOTHING:
            return ""
        if takes is Takes.JSON:
            conf, self.position = read_conf(self.text, self.position)
            return json.dumps(conf)
        first = self._next_word()
        value = _unquoted(first) if first else ""
        if first and takes is Takes.PHRASE:
            value = self._phrase(first)
        while takes is Takes.LIST and self._list_goes_on(value) and (more := self._next_word()):
            value += _unquoted(more)
        if not value.strip():
            raise UserError(f"`{flag}` needs a value after it.")
        return value.strip()

    def _list_goes_on(self, value: str) -> bool:
        return value.endswith(",") or ((token := self._peek()) is not None and token[0][0] == ",")

    def _phrase(self, first: re.Match[str]) -> str:
        # Where the options come first, the words after a quoted value are the command's own.
        if first["bare"] is not None or self.positional:
            while self._next_word() or self._skip_hyphenated():
                pass
        if self.position == first.end():
            return _unquoted(first)
        start = first.start() - self.text.endswith("`", 0, first.start())
        end = self.position + self.text.startswith("`", self.position)
        return _without_outer_code(re.sub(r"\\\s+", " ", self.text[start:end]))

    def _skip_hyphenated(self) -> bool:
        """Take a word such as `-ish`, which in a phrase is no attempt at a flag."""
        token = self._peek()
        if token is None or not re.fullmatch(r"-[A-Za-z]{2,}\W*", token[0]):
            return False
        if any(map(self._known, self._flags_at(token)[0])):
            return False
        self.position = token.end()
        return True


def _unquoted(token: re.Match[str]) -> str:
    return next(group for group in token.groups() if group is not None)


def _without_outer_code(phrase: str) -> str:
    """Drop backticks that wrap the whole phrase, or whose partner lies outside it."""
    if "`" not in phrase.strip("`"):
        return phrase.strip("`")
    if phrase.count("`") % 2 == 0:
        return phrase
    return phrase[:-1] if phrase.endswith("`") else phrase.removeprefix("`")


def _unknown(flag: str, grammar: Grammar) -> str:
    known = [*grammar.flags, *(name for name in grammar.refused if name.startswith("--"))]
    stem = flag.lstrip("-")
    nearest = get_close_matches(flag, known, n=1, cutoff=0.75) or [
        name for name in grammar.flags if len(stem) > 2 and stem in name
    ]
    if nearest:
        advice = f"Did you mean `{nearest[0]}`?"
    elif grammar.flags:
        advice = "The options are " + ", ".join(f"`{name}`" for name in grammar.flags) + "."
    else:
        advice = "This command has none."
    return f"`{flag[:40]}` is not an option here. {advice} If it is text, put the text in quotes."
