"""Findings about the conf that runs would be given."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from jsonschema import Draft202012Validator, FormatChecker
from referencing import Registry
from referencing.exceptions import Unresolvable

from bot.planning.findings.case import Case, Findings, dates_of
from bot.secrets import redact

MOST_CONFS_SHOWN = 3


def on_reruns(case: Case) -> Findings:
    conf, abilities = case.options.conf, case.profile.abilities
    whole = [step for step, _ in case.reruns if step.is_whole]
    changed = [step for step in whole if conf and step.conf != conf]
    without = replace(case.options, conf=None)
    if changed and not abilities.conf_on_reruns:
        yield case.block(
            "conf_ignored", without, dates=dates_of(changed), version=abilities.version
        )
    elif owning := [step for step in changed if step.conf]:
        theirs = redact(owning[0].conf)
        yield case.warn("conf_overwritten", without, dates=dates_of(owning), conf=theirs)
    elif not conf and case.dag.partitioned and (owning := [step for step in whole if step.conf]):
        yield case.warn("conf_lost", dates=dates_of(owning))


def kept(case: Case) -> Findings:
    is_replaced = bool(case.options.conf) or case.dag.partitioned
    keeping = [s for s, _ in case.reruns if s.conf and not (s.is_whole and is_replaced)]
    for _ in range(MOST_CONFS_SHOWN):
        if keeping and (conf := keeping[0].conf) != case.options.conf:
            same = [step for step in keeping if step.conf == conf]
            yield case.warn("conf_kept", dates=dates_of(same), conf=redact(conf))
        keeping = [step for step in keeping if step.conf != keeping[0].conf]
    if keeping:
        yield case.warn("other_confs_kept", dates=dates_of(keeping))


def against_params(case: Case) -> Findings:
    conf, schemas = case.options.conf or {}, case.dag.param_schemas
    for name in sorted(conf.keys() & schemas.keys()):
        for keyword, limit in _broken_rules(conf[name], schemas[name]):
            yield case.block("conf_fails_params", name=name, keyword=keyword, limit=limit)
    if schemas and (unknown := sorted(conf.keys() - schemas.keys())):
        yield case.warn("unknown_params", names=unknown, known=sorted(schemas))


def _broken_rules(value: object, schema: dict[str, object]) -> Iterator[tuple[object, object]]:
    """Not the validator's own message, which would quote the value."""
    # With an empty registry, a `$ref` in a DAG's schema is never fetched.
    validator = Draft202012Validator(schema, format_checker=FormatChecker(), registry=Registry())
    with suppress(Unresolvable):
        for error in validator.iter_errors(value):
            yield error.validator, error.validator_value


CHECKS = (on_reruns, kept, against_params)
