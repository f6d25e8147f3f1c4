"""Finds writes that add rows again each time a date is run."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from bot.dags.source.hazards import MOST_OF_A_KIND, Hazard, HazardKind
from bot.dags.source.module import Module, argument
from bot.dags.source.strings import Snippet

_TABLE = r"""(?P<table>(?:\{\{[^}]*\}\}|[^\s(;,])*+)"""
_INSERT = re.compile(
    rf"\binsert\s+into\s+(?:table\s+)?{_TABLE}"
    r"(?=\s*(?:\(|\{|(?<=\s)$|(?:values|select|with|partition|set)\b))",
    re.IGNORECASE,
)
_GUARDED = re.compile(
    r"\bon\s+(?:conflict|duplicate\s+key)\b|\b(?:where|and)\s+not\s+exists\b|\breplace\s+where\b",
    re.IGNORECASE,
)
_REMOVAL = re.compile(
    r"\b(?:delete\s+from|truncate(?:\s+table)?|drop\s+table(?:\s+if\s+exists)?"
    r"|create\s+(?:or\s+replace|temp|temporary)\s+table|insert\s+overwrite(?:\s+table)?"
    r"|merge\s[^;]{1,200}?\susing"
    rf"|alter\s+table(?=\s+\S+\s+drop\b))\s+{_TABLE}",
    re.IGNORECASE,
)
# Keyword arguments by which pandas, Spark and BigQuery are told to append.
_APPENDING = {"if_exists": "append", "mode": "append", "write_disposition": "WRITE_APPEND"}


@dataclass(frozen=True)
class _Insert:
    line: int
    write: str
    # None where the name is computed, and so could be any.
    table: str | None


def blind_appends(
    module: Module, nodes: Sequence[ast.expr], snippets: Sequence[Snippet], lines: Sequence[str]
) -> Iterator[Hazard]:
    emptied = {_table(f["table"]) for snippet in snippets for f in _REMOVAL.finditer(snippet.text)}
    for insert in (*_sql_inserts(snippets, lines), *_library_inserts(module, nodes)):
        covered = bool(emptied) if insert.table is None else bool(emptied & {insert.table, None})
        if not covered:
            yield Hazard(HazardKind.APPEND, insert.line, insert.write)


def _sql_inserts(snippets: Sequence[Snippet], lines: Sequence[str]) -> Iterator[_Insert]:
    for snippet in snippets:
        for found in islice(_INSERT.finditer(snippet.text), MOST_OF_A_KIND):
            end = snippet.text.find(";", found.end())
            if not _GUARDED.search(
                snippet.text, found.end(), end if end > 0 else len(snippet.text)
            ):
                yield _Insert(snippet.line_of(found, lines), "INSERT", _table(found["table"]))


def _library_inserts(module: Module, nodes: Sequence[ast.expr]) -> Iterator[_Insert]:
    for call in nodes:
        if not isinstance(call, ast.Call):
            continue
        callee = module.callee(call)
        first = module.text(argument(call, "table", 0))
        if callee == "insert_rows" and not argument(call, "replace"):
            yield _Insert(call.lineno, "insert_rows()", _table(first))
        if callee == "mode" and first == "append":
            yield _Insert(call.func.end_lineno or call.lineno, "mode('append')", None)
        for name, value in _APPENDING.items():
            if (given := argument(call, name)) and module.text(given) == value:
                table = _table(first) if callee == "to_sql" else None
                yield _Insert(given.lineno, f"{name}='{value}'", table)


def _table(name: str | None) -> str | None:
    """The last part of a table's name, without quotes."""
    last = re.sub(r"[`\"'\[\]]", "", name or "").rpartition(".")[2].lower()
    return last if re.fullmatch(r"\w+", last) else None
