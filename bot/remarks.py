"""Something to tell a person, as a stable code and its facts. `views.text` makes the sentence."""

from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python


@dataclass(frozen=True)
class Remark:
    code: str
    facts: dict[str, Any] = field(default_factory=dict)


def remark(code: str, /, **facts: object) -> Remark:
    """Facts are kept as JSON values, so that a remark is the same after it has been stored."""
    return Remark(code, to_jsonable_python(facts, fallback=str))
