"""Findings about the conf that runs would be given."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from jsonschema import Draft202012Validator, FormatChecker
from referencing import Registry
from referencing.exceptions import Unresolvable

from bot.planning.findings.case import Case, Findings, dates_of
from bot.planning.picking import has_conf
from bot.secrets import redact

MOST_CONFS_SHOWN = 3


def on_reruns(case: Case) -> Findings:
    conf, abilities = case.options.conf, case.profile.abilities
    whole = [step for step, _ in case.reruns if step.is_whole]
    changed = [s for s in whole if conf and s.conf != case.plan.conf_for(s)]
    unreached = [
        s for s, run in case.reruns if not (s.is_whole or has_conf(run, case.plan.conf_for(s)))
    ]
    without = replace(case.options, conf=None)
    if unreached:
        yield case.block("conf_not_on_parts", without, dates=dates_of(unreached))
    elif changed and not abilities.conf_on_reruns:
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
    own = [step for step, _ in case.reruns if step.conf and step.conf != case.plan.conf_for(step)]
    keeping = [step for step in own if not (step.is_whole and is_replaced)]
    for _ in range(MOST_CONFS_SHOWN):
        if keeping:
            conf = keeping[0].conf
            same = [step for step in keeping if step.conf == conf]
            yield case.warn("conf_kept", dates=dates_of(same), conf=redact(conf))
        keeping = [step for step in keeping if step.conf != keeping[0].conf]
    if keeping:
        yield case.warn("other_confs_kept", dates=dates_of(keeping))


def date_names(case: Case) -> Findings:
    conf, given = case.options.conf, case.plan.conf_for(case.plan.steps[0])
    if re.search(r"\{\{.*?\}\}", json.dumps(given).replace('"', "\n")):
        report = case.block if case.options.every else case.warn
        yield report("template_left", every=case.options.every)
    elif case.options.every and given == conf:
        yield case.warn("no_dates_in_conf")


def against_params(case: Case) -> Findings:
    steps, schemas = case.plan.steps, case.dag.param_schemas
    conf, last = (case.plan.conf_for(step) or {} for step in (steps[0], steps[-1]))
    for name in sorted(conf.keys() & schemas.keys()):
        broken = [*_broken_rules(conf[name], schemas[name])]
        for keyword, limit in broken or _broken_rules(last[name], schemas[name]):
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


CHECKS = (on_reruns, kept, date_names, against_params)
