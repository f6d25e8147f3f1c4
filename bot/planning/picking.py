"""Which tasks of an existing run are rerun, for a clear or to mend a failure."""

from dataclasses import dataclass, replace

from bot.dags.model import Conf, Run
from bot.dags.profile import Profile
from bot.dags.verdict import failures
from bot.planning.scope import Scope
from bot.planning.snapshot import Snapshot
from bot.planning.step import Step


@dataclass(frozen=True)
class Pick:
    """Tasks for Airflow to widen, since only it knows which are setups and teardowns."""

    tasks: frozenset[str]
    upstream: bool = False
    downstream: bool = False


def pick(scope: Scope, snapshot: Snapshot, run: Run, named: set[str]) -> Pick | None:
    """None where the run is rerun whole, if at all. With no task `named`, a clear takes all."""
    instances = [i for i in snapshot.instances_of(run) if not named or i.task_id in named]
    present = frozenset(each.task_id for each in instances)
    if scope.mends(run.key):
        failed = {each.task_id for each in failures(instances, snapshot.may_fail)}
        # Where a timeout or a person stopped the run, no task need have failed.
        broken = failed or {each.task_id for each in instances if each.state != "success"}
        has_work_to_keep = any(each.state == "success" for each in instances)
        can_be_cleared = not snapshot.is_stranded(run) and has_conf(run, scope.options.conf)
        if broken and (scope.clear or (has_work_to_keep and can_be_cleared)):
            return Pick(frozenset(broken), downstream=True)
    if scope.clear:
        return Pick(present, scope.clear.upstream, scope.clear.downstream)
    return None


def has_conf(run: Run, conf: Conf | None) -> bool:
    return all(name in run.conf and run.conf[name] == value for name, value in (conf or {}).items())


def narrowed(step: Step, scope: Scope, snapshot: Snapshot, run: Run, cleared: set[str]) -> Step:
    """The step for clearing these tasks. It has no task if there is nothing to clear."""
    instances = [each for each in snapshot.instances_of(run) if each.state != "removed"]
    failed = {each.task_id for each in instances if each.failed}
    mends = scope.mends(run.key)
    if scope.clear and scope.clear.only_failed and not mends:
        cleared = only_failed = cleared & failed
    else:
        only_failed = cleared & failed if mends else set()
    rerun = [
        each
        for each in instances
        if each.task_id in cleared and (each.failed or each.task_id not in only_failed)
    ]
    unfinished = {each.task_id for each in instances if not each.finished}
    added = _expected(scope, snapshot.profile, run) - {each.task_id for each in instances}
    joining = (unfinished | added) - {each.task_id for each in rerun} if rerun else set()
    return replace(
        step,
        tasks=tuple(sorted([*(each.task_id for each in rerun), *joining])),
        only_failed=tuple(sorted(only_failed)),
        joining=tuple(sorted(joining)),
        repeats=tuple(sorted({each.task_id for each in rerun if each.state == "success"})),
    )


def _expected(scope: Scope, profile: Profile, run: Run) -> set[str]:
    """The tasks of today's DAG that Airflow makes sure the run has, once it is queued again."""
    keeps_old_code = profile.abilities.clears_choose_code and not scope.runs_latest_code
    if profile.dag.bundle_version and keeps_old_code:
        return set()
    takes_all = run.run_type == "backfill" or run.logical_date is None
    return {task.id for task in profile.tasks if takes_all or task.exists_on(run.date)}
