"""Recognises questions whose answer is worked out for a DAG or a schedule, not looked up."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from bot.answers.question import essence
from bot.answers.schedule_question import read_scenario
from bot.errors import UserError
from bot.parsing import parse_intent
from bot.parsing.dates.days import MONTH
from bot.parsing.intent import Intent, Reprocess
from bot.planning.simulate import Scenario
from bot.remarks import remark

_LONGEST_QUESTION = 400
_WORD = r"\w(?:[\w.-]*\w)?"
_DAG = rf"(?:(?:the|my|our) )?(?:dag )?['\"]?(?P<dag>{_WORD})['\"]?(?: dag\b)?"

_SWITCH_ON = r"(?:un-?paus|(?:re-?)?enabl|resum|(?:re-?)?activat)(?:e|ed|ing)"
_TURN = r"(?:turn|switch|toggl)(?:e|ed|ing)?"
_ON = r"(?:back )?on\b"
_UNPAUSES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"\b(?:{_SWITCH_ON}|{_TURN} {_ON}) {_DAG}",
        rf"\b{_TURN} {_DAG} {_ON}",
        rf"\b(?:if|when|once) {_DAG} (?:is|gets|were|was) (?:{_SWITCH_ON}|{_TURN} {_ON})",
    )
]
# Here the DAG may be named anywhere, so only a word that looks like an id is taken for one.
_UNPAUSE_IT = re.compile(
    rf"\b(?:{_SWITCH_ON} it|{_TURN} it {_ON}|(?:if|when|once|on) un-?paused?)\b"
    r"|\bhow many runs\b.*\bcatch up\b",
    re.I,
)
_FORECAST = re.compile(
    rf"\b(?:how many|what happens|what runs|will|would|safe|can i|should i)\b"
    rf"|^(?:what if (?:i|we) )?{_SWITCH_ON} \S+$",
    re.I,
)
# These want advice, or an account of what has happened.
_NO_FORECAST = re.compile(
    r"\b(?:why|how (?:do|can|to|should)|without|avoid|prevent|stop|skip|backfill|did"
    r"|(?<!if )(?:i|we) (?:just )?(?:unpaused|(?:re-?)?enabled|resumed|turned|switched))\b",
    re.I,
)

_OPENING = (
    r"(?:(?:please|pls|(?:can|could|would|will) (?:you|we|i)|let's|(?:i|we)(?:'d)? "
    r"(?:need|want|would like|like|have) to|need to|help me"
    r"|(?:preview|plan|start|run|do|create) a"
    r"|(?P<asking>how (?:do|can|would) (?:i|we)|how to|what (?:if|(?:would |will )?happens? if) "
    r"(?:i|we)|(?:how many|which|what) (?:dag )?runs (?:would|will|does|for|in|if) (?:a|i|we))"
    r"),? )*"
)
_VERB = (
    r"(?:back-?fill(?:ed)?|back fill|fill in|preview|(?P<again>re-?run|re-?process|redo))"
    r"(?: (?:the |all |only )*(?:(?P<failed>failed)|(?P<missing>missing)) (?:runs|days|dates))?"
    r"(?: (?:of|for))?"
)
_CLOSING = (
    r"(?:,? (?:please|pls|for me|create|make|start|take|do))*(?:,? because (?P<reason>.+?))?[?.! ]*"
)
_BACKFILLS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_OPENING}{_VERB} {_DAG},? (?:over )?(?P<dates>.+?){_CLOSING}",
        rf"{_OPENING}{_VERB} (?P<dates>.+?) (?:of|for|in|on) {_DAG}{_CLOSING}",
    )
]
_DATE_WORDS = re.compile(
    rf"(?:(?:from|for|on|in|to|between|and|until|through|{MONTH}|\d[\w:/.+-]*),?(?: |$))+(?:--.*)?",
    re.I,
)


@dataclass(frozen=True)
class UnpauseQuestion:
    dag_id: str


def may_name_a_dag(question: str) -> bool:
    """False where `recognise` gives the same result whatever the DAGs are."""
    text = _short(question)
    return bool(_unpaused_names(text) or _backfill_matches(text))


def recognise(
    question: str, dag_ids: Collection[str], now: datetime
) -> UnpauseQuestion | Scenario | Intent | None:
    """What to compute, or None for a question that the articles should answer.

    An Intent is only ever to be previewed. Raises UserError for a plain request to backfill a
    known DAG whose dates are impossible or ambiguous.
    """
    text = _short(question)
    for name in _unpaused_names(text):
        if dag_id := _known(name, dag_ids):
            return UnpauseQuestion(dag_id)
    for found in _backfill_matches(text):
        if intent := _intent(found, dag_ids):
            return intent
    return read_scenario(text, now)


def _short(question: str) -> str:
    return essence(question) if len(question) <= _LONGEST_QUESTION else ""


def _unpaused_names(text: str) -> list[str]:
    if not _FORECAST.search(text) or _NO_FORECAST.search(text):
        return []
    names = [found["dag"] for pattern in _UNPAUSES for found in pattern.finditer(text)]
    if _UNPAUSE_IT.search(text):
        names += [word for word in re.findall(_WORD, text) if not word.isalpha()]
    return names


def _backfill_matches(text: str) -> list[re.Match[str]]:
    return [found for pattern in _BACKFILLS if (found := pattern.fullmatch(text))]


def _known(name: str, dag_ids: Collection[str]) -> str | None:
    if name in dag_ids:
        return name
    alike = [dag_id for dag_id in dag_ids if dag_id.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None


def _intent(found: re.Match[str], dag_ids: Collection[str]) -> Intent | None:
    name, dates = found["dag"], found["dates"]
    dag_id = _known(name, dag_ids)
    # A misspelt id goes on to the preview, which suggests the right one.
    if not dag_id and not (dag_ids and "_" in name and not found["asking"]):
        return None
    try:
        intent = parse_intent(f"{dag_id or name} {dates}")
    except UserError:
        if dag_id and not found["asking"] and _DATE_WORDS.fullmatch(dates):
            raise
        return None
    intent = replace(intent, reason=intent.reason or found["reason"])
    again = found["failed"] or (found["again"] and not found["missing"])
    if not again or "--reprocess" in dates.lower():
        return intent
    reprocess = Reprocess.FAILED if found["failed"] else Reprocess.COMPLETED
    return replace(
        intent,
        options=replace(intent.options, reprocess=reprocess),
        mend=bool(found["failed"]),
        creates=False,
        notes=(*intent.notes, remark("read_as_rerun", only_failed=bool(found["failed"]))),
    )
