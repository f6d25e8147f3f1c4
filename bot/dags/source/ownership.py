"""Tells one DAG's code from that of the other DAGs in its file."""

import ast
from collections.abc import Iterable, Iterator

from bot.dags.source.module import Function, Module, argument, assigned_name


def nodes_of(module: Module, dag_id: str) -> list[ast.expr]:
    """The file's expressions in order, less those that only its other DAGs use."""
    owners = _owners(module)
    ours = [statement for statement, ids in owners.items() if dag_id in ids]
    others = [statement for statement, ids in owners.items() if ids and not ids & {dag_id, None}]
    foreign = _reached(module, others) - _reached(module, ours, others) if ours else set()
    nodes = (n for n in ast.walk(module.tree) if isinstance(n, ast.expr) and n not in foreign)
    return sorted(nodes, key=lambda node: (node.lineno, node.col_offset))


def _owners(module: Module) -> dict[ast.stmt, set[str | None]]:
    """The DAGs that each top-level statement defines or names. None is an id that is computed."""
    owners = {statement: set(_defined(module, statement)) for statement in module.tree.body}
    variables = {assigned_name(statement): set(ids) for statement, ids in owners.items() if ids}
    for statement, ids in owners.items():
        for node in ast.walk(statement):
            if isinstance(node, ast.Name):
                ids.update(variables.get(node.id, ()))
    return owners


def _defined(module: Module, statement: ast.stmt) -> Iterator[str | None]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and module.callee(node) == "DAG":
            yield module.text(argument(node, "dag_id", 0))
        elif isinstance(node, Function):
            for decorator in node.decorator_list:
                if module.callee(decorator) == "dag":
                    given = argument(decorator, "dag_id", 0)
                    yield module.text(given) if given else node.name


def _reached(
    module: Module, roots: Iterable[ast.AST], avoiding: Iterable[ast.AST] = ()
) -> set[ast.AST]:
    reached: set[ast.AST] = set()
    waiting, avoided = list(roots), set(avoiding)
    while waiting:
        node = waiting.pop()
        if node not in reached and node not in avoided:
            reached.add(node)
            waiting += ast.iter_child_nodes(node)
            if isinstance(node, ast.Name):
                waiting += module.definitions(node.id)
    return reached
