"""The strings of a DAG file that may be SQL, shell commands or templates."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from bot.dags.source.module import Module

# Stands for an f-string's expression.
_HOLE = "{}"
_PROSE_LABEL = re.compile(r"doc(?:_\w+|s)?|description(?:_md)?|title|help|__doc__", re.IGNORECASE)
_REPORTING_CALL = re.compile(r"print|pprint|debug|info|warn|warning|error|exception|critical")
_COMMENT = re.compile(r"(?<!\S)(?:--|#) .*|/\*[^*]*\*/|\{#[^#]*#\}")


@dataclass(frozen=True)
class Snippet:
    node: ast.expr
    text: str
    # The names that it is passed or stored under, innermost first.
    labels: tuple[str, ...]

    def line_of(self, found: re.Match[str], lines: Sequence[str]) -> int:
        """The line of the file that holds a match. Escapes and joined literals shift the count."""
        first, last = self.node.lineno, self.node.end_lineno or self.node.lineno
        counted = min(first + self.text.count("\n", 0, found.start()), last)
        word = found[0].split()[0]
        nearest_first = chain(range(counted, last + 1), range(first, counted))
        return next((line for line in nearest_first if word in lines[line - 1]), first)


def snippets(module: Module, nodes: Sequence[ast.expr]) -> Iterator[Snippet]:
    """Each string that is neither documentation nor a log message, with its comments blanked."""
    for node in nodes:
        if not (text := _text(node)) or isinstance(module.parent(node), ast.JoinedStr | ast.Expr):
            continue
        trail = module.trail(node)
        labels = tuple(filter(None, map(module.label, trail)))
        if not any(map(_PROSE_LABEL.fullmatch, labels)) and not only_reports(module, trail[-1]):
            yield Snippet(node, _COMMENT.sub(_blanked, text), labels)


def _blanked(comment: re.Match[str]) -> str:
    return re.sub(r".", " ", comment[0])


def only_reports(module: Module, statement: ast.AST) -> bool:
    """Whether a statement just prints, logs or raises."""
    match statement:
        case ast.Expr(value=ast.Call() as call):
            return bool(_REPORTING_CALL.fullmatch(module.callee(call)))
    return isinstance(statement, ast.Raise)


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(_text(part) or _HOLE for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
