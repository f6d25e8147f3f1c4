"""Finds Python that reads the clock where it should use the run's date."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from bot.dags.source.hazards import MOST_OF_A_KIND, Hazard, HazardKind
from bot.dags.source.module import Module, argument, assigned_name
from bot.dags.source.strings import only_reports

_CLOCK_CALL = re.compile(
    r"(?:^|\.)((?:datetime|date|DateTime|Date|Timestamp|pendulum|arrow|timezone)"
    r"\.(?:now|utcnow|today|yesterday|tomorrow)|days_ago"
    r"|(?<=functions\.)(?:current_date|current_timestamp)|func\.(?:now|current_date))$"
)
# These read the clock unless they are given a time, as the argument at this position.
_TIME_ARGUMENT = {"time.strftime": 1, "time.localtime": 0, "time.gmtime": 0}
_PARSERS = {"Timestamp", "to_datetime", "datetime64"}
# When a row was written, or how long work may take, is rightly a matter for the clock.
BOOKKEEPING = re.compile(
    r"(?:ed|load|insert|ingest|ingestion|update|create|etl)_(?:at|on|ts|time|timestamp)$"
    r"|last_(?:updated|modified)$|deadline|timeout|expir|elapsed|duration|target_time",
    re.IGNORECASE,
)


def python_clocks(module: Module, nodes: Sequence[ast.expr]) -> Iterator[Hazard]:
    def is_settled(trail: list[ast.AST]) -> bool:
        return _sets_start_date(module, trail) or _is_harmless(module, trail)

    calls = (node for node in nodes if isinstance(node, ast.Call))
    readings = ((call, reading) for call in calls if (reading := _reading(module, call)))
    for call, reading in islice(readings, MOST_OF_A_KIND):
        for trail in module.destinations(call, is_settled):
            if _sets_start_date(module, trail):
                yield Hazard(HazardKind.MOVING_START, call.lineno, reading)
            elif not _is_harmless(module, trail):
                yield Hazard(HazardKind.CLOCK, call.lineno, reading)


def _reading(module: Module, call: ast.Call) -> str | None:
    name = module.dotted(call.func)
    if found := _CLOCK_CALL.search(name):
        return f"{found[1]}()"
    if name in _TIME_ARGUMENT and len(call.args) <= _TIME_ARGUMENT[name]:
        return f"{name}()"
    callee, first = module.callee(call), argument(call, "", 0)
    if callee in _PARSERS and (word := module.text(first)) in ("now", "today"):
        return f"{callee}('{word}')"
    # `time.time()` nearly always times something. It is a date only once it is made into one.
    is_seconds = isinstance(first, ast.Call) and module.dotted(first.func) == "time.time"
    return "time.time()" if is_seconds and callee.endswith("fromtimestamp") else None


def _is_harmless(module: Module, trail: list[ast.AST]) -> bool:
    """Whether a reading is only logged, waited on, or used to stamp or time the work."""
    return (
        only_reports(module, trail[-1])
        or isinstance(trail[-1], ast.While)
        or any(BOOKKEEPING.search(module.label(n)) or _is_stopwatch(module, n) for n in trail)
    )


def _sets_start_date(module: Module, trail: list[ast.AST]) -> bool:
    """Whether it becomes a DAG's or operator's `start_date`, and not, say, an API query's."""
    value = next((node for node in trail if module.label(node) == "start_date"), None)
    if value is None or assigned_name(holder := module.parent(value)):
        return False
    if isinstance(holder, ast.keyword):
        holder = module.parent(holder)
        if module.callee(holder) != "dict":
            return bool(re.search(r"(?i:dag|task)$|Operator$|Sensor$", module.callee(holder)))
    match holder:
        case ast.Assign(targets=[ast.Subscript(value=mapping)]):
            name = module.dotted(mapping)
        case _:
            name = module.label(holder)
    return bool(re.search(r"default|(?<!kw)args|dag", name, re.IGNORECASE))


def _is_stopwatch(module: Module, node: ast.AST) -> bool:
    """Whether this is the difference between two readings of the clock."""
    return (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Sub)
        and all(
            isinstance(call := module.value(side), ast.Call) and _reading(module, call)
            for side in (node.left, node.right)
        )
    )
