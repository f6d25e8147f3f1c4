"""Finds SQL, templates and shell commands that read the clock."""

import re
from collections.abc import Iterator, Sequence

from bot.dags.source.hazards import Hazard, HazardKind
from bot.dags.source.strings import Snippet
from bot.dags.source.wall_clock import BOOKKEEPING

_SQL = re.compile(
    r"\b(?:select|insert|update|delete|merge|where|call|interval)\b|[<>=]|current_\w+\(",
    re.IGNORECASE,
)
# Placeholders and options may bear these names too: `{{ current_date }}`, `--current_date`.
_SQL_CLOCK = re.compile(
    r"(?<![\w.{$:@])(?<!\{\{ )(?<!%\()(?<!--)"
    r"(?:(current_(?:date|timestamp|datetime)|sysdate|systimestamp|localtimestamp)\b"
    r"|(now|getdate|getutcdate|sysdatetime|curdate|utc_date|utc_timestamp|today|yesterday)\(\s*\)"
    r"|(date|datetime)\(\s*'now')",
    re.IGNORECASE,
)
_COLUMN_DEFAULT = re.compile(r"\b(?:default|on update)\s*\(?$", re.IGNORECASE)
_COLUMN_SET = re.compile(r"(?:\bset|,)\s+(?:\w+\.)?(\w+)\s*=\s*$", re.IGNORECASE)
_COLUMN_ALIAS = re.compile(r"(?:\(\))?\s+(?:as\s+)?(\w+)", re.IGNORECASE)
_TEMPLATE_CLOCK = re.compile(r"\b(?:datetime|date|pendulum)\.(?:now|utcnow|today)(?=\()")
_SHELL_CLOCK = re.compile(r"(?:\$\(\s*date(?=[\s)])|`date(?=\s+[-+]))(?P<arguments>[^)`\n]*)")
_SHELL_GIVEN_DATE = re.compile(r"\{|\$|\d{4}-\d\d|\+[\"']?%s")


def string_clocks(snippet: Snippet, lines: Sequence[str]) -> Iterator[Hazard]:
    text = snippet.text
    if any(map(BOOKKEEPING.search, snippet.labels)):
        return
    for found in _SQL_CLOCK.finditer(text) if _SQL.search(text) else ():
        if not _stamps_a_row(found):
            keyword, function, sqlite = (group and group.upper() for group in found.groups())
            reading = keyword or (f"{function}()" if function else f"{sqlite}('now')")
            yield Hazard(HazardKind.CLOCK, snippet.line_of(found, lines), reading)
    for found in _TEMPLATE_CLOCK.finditer(text):
        yield Hazard(HazardKind.CLOCK, snippet.line_of(found, lines), f"{found[0]}()")
    for found in _SHELL_CLOCK.finditer(text):
        if not _SHELL_GIVEN_DATE.search(found["arguments"]) and not _is_echoed(found):
            yield Hazard(HazardKind.CLOCK, snippet.line_of(found, lines), "$(date)")


def _stamps_a_row(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 80) : found.start()]
    column = _COLUMN_SET.search(before) or _COLUMN_ALIAS.match(found.string, found.end())
    return bool(_COLUMN_DEFAULT.search(before) or (column and BOOKKEEPING.search(column[1])))


def _is_echoed(found: re.Match[str]) -> bool:
    """Whether the date only goes to the log."""
    before = re.split(r"[;&\n]", found.string[max(0, found.start() - 200) : found.start()])[-1]
    after = re.split(r"[;&\n]", found.string[found.end() :][:200])[0]
    return before.lstrip().startswith("echo ") and not re.search(r"[>|]", before + after)
