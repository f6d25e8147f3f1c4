"""Finds the secrets in a conf or in any text, to keep them out of what people can read."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

HIDDEN = "***"
# Anything shorter turns up in ordinary words and dates, which hiding it would garble.
SHORTEST_SCRUBBED = 4

SECRET_NAME = re.compile(
    r"pass(?:w|phrase|code)|(?<![a-z])(?:pass|pw|pat)(?![a-z])|pwd|secret|token(?!i[sz])|credential"
    r"|auth(?!or(?!iz|is))|bearer|cookie|private|signature|webhook|dsn|keyfile|^(?:sig|jwt)$"
    r"|conn(?:ection)?_?str|service_?account|(?:api|access|account|ssh|app)key|(?<![a-z])key$"
)
# Pipelines have many keys that open nothing, and an approver has to read those.
ORDINARY_NAME = re.compile(
    r"(?:^|_)(?:partition|primary|foreign|unique|sort|dist|cluster|shard|join|merge|group|order"
    r"|business|natural|surrogate|dedupe?|idempotency|lookup|index|row|column|hash|range|routing"
    r"|cache|xcom|date|day|month|time|object|s3|gcs|blob|file|path|prefix|bucket|source|target"
    r"|dest|destination|input|output|table|asset|run|job|customer|product|project|region)_key$"
    r"|^(?:max|min|num)_\w*tokens$"
)
# Each of these finds a `secret` by what stands around it.
PLACES = [
    re.compile(pattern)
    for pattern in (
        # A URL's password, which may hold `@` and `/`. Digits before a path are a port.
        r"""://[^\s/:"']*:(?!\d+[/?])(?P<secret>(?:(?!\?\w+=)[^\s"'])+)@""",
        r"""https?://(?P<secret>[^\s/:@?"']+)@(?![^\s/@]*:[^\s@]*@)""",
        r"""(?<!\S)(?:-u|--user)[ =]["']?[^\s:"']+:(?P<secret>[^\s"']+)""",
        r"\bBearer (?P<secret>[\w.~+/=-]{8,})",
        r"(?i)\b(?:password|secret|token|api key) (?:is|was) (?P<secret>(?=[^\s\d]*\d)[^\s,;]+)",
        r"(?s)PRIVATE KEY-----(?P<secret>.+?)(?:-----END|\Z)",
    )
]
# A name and its value, as in a query string, a header, a command line, YAML or quoted JSON.
NAME = re.compile(
    r"""(?<![\w-])(?:(--[\w-]++)\s+(?![=:])|([\w-]++)(?:\\?["']?\s*(?:=>?|:(?!//))\s*))"""
    r"""|(?<=[\[(]["'])([\w-]++)["']\s*,\s*(?=["'][^"']*["']\s*[\])])"""
)
VALUE = re.compile(
    r"""(?i:(?:bearer|basic|token|digest|apikey)\s+)?(?:\\?["“](?P<double>(?:\\[^"]|[^"”\\])*)"""
    r"""|['‘](?P<single>[^'’]*)|(?P<bare>[^\s&;,]*[^\s&;,"'\])}]))"""
)
VENDORS = (
    *("aws", "discord", "github_token", "gitlab_token", "jwt", "openai", "pypi_token", "sendgrid"),
    *("slack", "square_oauth", "stripe", "telegram_token", "twilio"),
)

Hide = Callable[[Any], str]


def redact(value: Any) -> Any:
    """A copy of a JSON value without its secrets."""
    return _redacted(value, lambda _: HIDDEN)


def scrub(text: str, *confs: object) -> str:
    """Text without what looks like a secret, or is one in any of these confs."""
    spellings: set[str] = set()

    def collect(secret: Any) -> str:
        if isinstance(secret, dict | list):
            for part in secret.values() if isinstance(secret, dict) else secret:
                collect(part)
        elif len(word := str(secret)) >= SHORTEST_SCRUBBED and not isinstance(secret, bool | None):
            spellings.update([word, json.dumps(word)[1:-1], repr(word)[1:-1]])
        return HIDDEN

    for conf in confs:
        _redacted(conf, collect)
    for spelling in sorted(spellings, key=len, reverse=True):
        text = text.replace(spelling, HIDDEN)
    return _redacted_text(text, lambda _: HIDDEN)


def _redacted(value: Any, hide: Hide) -> Any:
    match value:
        case dict():
            return {
                key: hide(part) if _holds_secret(key, value) else _redacted(part, hide)
                for key, part in value.items()
            }
        case list():
            before = ["", *value]
            return [_redacted_item(*pair, hide) for pair in zip(before, value, strict=False)]
    return _redacted_text(value, hide) if isinstance(value, str) else value


def _redacted_item(before: Any, item: Any, hide: Hide) -> Any:
    match item:
        case [str(name), secret] if _is_secret_name(name):
            return [name, hide(secret)]
    follows_flag = re.fullmatch(r"--[\w-]+", str(before)) and _is_secret_name(before)
    return hide(item) if follows_flag else _redacted(item, hide)


def _holds_secret(key: str, table: dict[str, Any]) -> bool:
    """Containers take their environment as `{"name": "API_KEY", "value": …}`."""
    if key.lower() == "value":
        return any(_is_secret_name(str(table[k])) for k in table if k.lower() in ("name", "key"))
    return _is_secret_name(key) and not isinstance(table[key], bool | None)


def _is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[-. ]", "_", name).lower()
    return bool(SECRET_NAME.search(ORDINARY_NAME.sub("", words)))


def _redacted_text(text: str, hide: Hide) -> str:
    kept, position = "", 0
    for start, end in sorted(_secret_spans(text)):
        if start >= position:
            kept += text[position:start] + hide(text[start:end])
        position = max(position, end)
    return kept + text[position:]


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    for place in PLACES:
        yield from (found.span("secret") for found in place.finditer(text))
    for shape in _token_shapes():
        yield from (found.span() for found in shape.finditer(text))
    for name in NAME.finditer(text):
        if _is_secret_name(name[name.lastindex or 0]) and (value := VALUE.match(text, name.end())):
            yield value.span(value.lastgroup or 0)


@cache
def _token_shapes() -> list[re.Pattern[str]]:
    """Vendors' tokens, which give themselves away wherever they stand."""
    # Imported here so that commands which show no user text start quickly.
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, Any] = get_mapping_from_secret_type_to_class()
    return [
        # Some stop short of the token's end.
        re.compile(rf"\b(?:{shape.pattern})[\w-]*", shape.flags)
        for detector in detectors.values()
        if detector.__module__.rpartition(".")[2] in VENDORS
        for shape in detector.denylist
    ]
