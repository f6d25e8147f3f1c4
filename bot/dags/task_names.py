"""Finds tasks by the names or the pattern that a person typed."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

from pydantic_core import SchemaError, SchemaValidator, core_schema

from bot import wording
from bot.dags.model import Task
from bot.errors import UserError


def tasks_meant(names: Sequence[str], pattern: str | None, tasks: Sequence[Task]) -> set[str]:
    known = [task.id for task in tasks]
    named = {_named(typed, known) for typed in names}
    return named.union(_matching(pattern, known) if pattern else ())


def task_matcher(pattern: str) -> Callable[[str], bool]:
    # Pydantic's engine runs in linear time, so no pattern can hang the bot as one can `re`.
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    except SchemaError:
        raise UserError(
            f"`{pattern}` is not a regular expression that I can use. For any text, write `.*`. "
            "Look-around and back-references are not supported: name the tasks with `--task`."
        ) from None


def _named(typed: str, known: list[str]) -> str:
    same = [typed] if typed in known else [name for name in known if name.lower() == typed.lower()]
    if len(same) == 1:
        return same[0]
    nearest = same or get_close_matches(typed, known) or sorted(known)
    raise UserError(f"The DAG has no task `{typed}`. It has {wording.names(nearest)}.")


def _matching(pattern: str, known: list[str]) -> list[str]:
    if matches := list(filter(task_matcher(pattern), known)):
        return matches
    raise UserError(f"No task matches `{pattern}`. The DAG has {wording.names(sorted(known))}.")
