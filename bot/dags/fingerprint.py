"""What an approval takes a DAG to be. Comments, docstrings and formatting are no part of it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from functools import lru_cache

from bot.dags.model import Dag, Task
from bot.dags.source.module import parse


@dataclass(frozen=True)
class Fingerprint:
    """Each part is lines of text, so that a change can be shown."""

    schedule: str
    tasks: str
    source: str

    def changes_to(self, new: "Fingerprint") -> list[str]:
        """The names of the parts that differ."""
        return [part for part, text in vars(self).items() if text != vars(new)[part]]

    def diff_to(self, new: "Fingerprint") -> list[str]:
        """The source says most. The tasks can change without it, in a DAG made from other files."""
        parts = self.changes_to(new)
        shown = (part for part in parts if part != "tasks" or "source" not in parts)
        return [
            f"{line[0]} {line[1:].strip()}"
            for part in shown
            if vars(self)[part]
            for line in unified_diff(vars(self)[part].split("\n"), vars(new)[part].split("\n"), n=0)
            if line[1:].strip() and not line.startswith(("---", "+++", "@@"))
        ]


def fingerprint(dag: Dag, tasks: Sequence[Task], source: str | None) -> Fingerprint:
    """Where the source is withheld, Airflow's version number has to do."""
    return Fingerprint(
        schedule=f"schedule {dag.schedule}\nmax_active_runs {dag.max_active_runs}",
        tasks="\n".join(sorted(map(_line, tasks))),
        source=_normalised(source) if source else f"version {dag.version}",
    )


def _line(task: Task) -> str:
    then = "".join(f" >> {name}" for name in sorted(task.downstream))
    return f"{task.id} ({task.operator}, {task.trigger_rule}){then}"


@lru_cache(maxsize=64)
def _normalised(source: str) -> str:
    tree = parse(source)
    try:
        return ast.unparse(_WithoutProse().visit(tree)) if tree else source
    except RecursionError:
        return source


class _WithoutProse(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(node.value)  # Without a `u` prefix, which formatters drop.
