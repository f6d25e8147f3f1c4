"""A run's conf. It may hold secrets, so no message here repeats any of it."""

import json
import re
from typing import Any

from bot.errors import UserError

LONGEST_CONF = 10_000
DEEPEST_CONF = 20
_STRAIGHTENED = str.maketrans("“”„‘’‚", "\"\"\"'''")
_WRAPPING = re.compile(r"""[\s\ufeff]*(?:```json\b)?[`'"“”„‘’‚\s]*""")
_CLOSING = re.compile(r"""(?:\s*['"“”‘’](?=[\s`]|$))?""")
_EXAMPLE = 'Give a JSON object with double quotes, such as `{"region": "eu", "full": true}`.'


def parse_conf(text: str) -> dict[str, Any]:
    """Read a JSON object, bare or in quotes. Blank text is an empty conf."""
    if not text.strip():
        return {}
    conf, end = read_conf(text, 0)
    if text[end:].replace("`", "").strip():
        raise UserError(f"The conf goes on after its closing brace. {_EXAMPLE}")
    return conf


def read_conf(text: str, position: int) -> tuple[dict[str, Any], int]:
    """The object that starts at `position`, and the position after it and its closing quote."""
    start = _skip(_WRAPPING, text, position)
    if not text.startswith("{", start):
        raise UserError(f"The conf is not a JSON object. {_EXAMPLE}")
    rest = text[start:]
    straightened = rest.translate(_STRAIGHTENED)
    try:
        if re.match(r'\{\s*\\"', straightened):
            # Escaped for a shell's double quotes, which makes it a JSON string that holds JSON.
            inner, length = _decode(f'"{straightened}')
            return parse_conf(inner), start + length - 1
        try:
            conf, length = _decode(rest)
        except json.JSONDecodeError:
            conf, length = _decode(straightened)
    except json.JSONDecodeError as error:
        raise UserError(
            f"The conf is not valid JSON at line {error.lineno}, character {error.colno}. "
            + _EXAMPLE
        ) from None
    except (RecursionError, ValueError):
        raise _too_big() from None
    _check(conf, length)
    return conf, _skip(_CLOSING, text, start + length)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _decode(text: str) -> tuple[Any, int]:
    return json.JSONDecoder(object_pairs_hook=_without_repeats).raw_decode(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise UserError("The conf gives one key twice. Keep the value that you mean.")
    return mapping


def _check(conf: dict[str, Any], length: int) -> None:
    if length > LONGEST_CONF or _nests_deeper(conf, DEEPEST_CONF):
        raise _too_big()
    try:
        json.dumps(conf, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        raise UserError(
            "The conf holds a value that JSON cannot carry, such as `NaN`, `Infinity` or half of "
            "a `\\u` pair. Use `null` or a string."
        ) from None


def _nests_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_nests_deeper(child, levels - 1) for child in children)


def _too_big() -> UserError:
    return UserError(
        f"The conf is too big. It can have at most {LONGEST_CONF:,} characters and "
        f"{DEEPEST_CONF} levels. Store large input elsewhere and pass its address."
    )
