"""Reads from Airflow what a decision has asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from bot.airflow import Airflow
from bot.dags.fingerprint import fingerprint
from bot.dags.graph import TaskGraph
from bot.dags.model import Dag, Run, TaskInstance
from bot.dags.verdict import Verdict, failures, has_failed, judge
from bot.planning.findings import review
from bot.planning.picking import has_conf
from bot.planning.planner import build
from bot.planning.scope import Scope
from bot.planning.snapshot import Surroundings
from bot.requests.observation import Look, Observation, Read, Sighting
from bot.requests.outcome import Outcome, Phase, Result
from bot.requests.progress import Progress
from bot.runner.first_fingerprint import replace_first_fingerprint
from bot.schedule import Span
from bot.workflow.context import Context, Deployment
from bot.workflow.inquiries import stuck
from bot.workflow.make_plan import make_plan
from bot.workflow.read_dag import if_present, if_shown, read_profile, run_before
from bot.workflow.read_range import by_key, read_snapshot
from bot.workflow.read_tasks import read_exception

RECENT_BACKFILLS = 25

Fields = dict[str, Any]


def observe(context: Context, progress: Progress, read: Read, seen: Observation) -> Observation:
    reader = _Reader(context, progress, read.dag_id)
    match read:
        case Read(look=Look.BACKFILLS):
            fields = reader.backfills()
        case Read(look=Look.IN_FLIGHT):
            fields = reader.in_flight()
        case Read(look=Look.CODE):
            fields = reader.code()
        case Read(look=Look.EVERY_RUN):
            fields = reader.every_run()
        case Read(look=Look.NEXT_STEPS, scope=Scope() as scope):
            fields = reader.next_steps(scope)
        case Read(look=Look.REST_OF_PLAN, scope=Scope() as scope):
            fields = reader.rest_of_plan(scope)
        case _:
            profile = read_profile(reader.deployment, read.dag_id, context.now())
            fields = {"causes": tuple(stuck(reader.airflow, profile))}
    before = seen.dags.get(read.dag_id, Sighting())
    sighting = replace(before, looks=before.looks | {read.look}, **fields)
    return replace(seen, dags={**seen.dags, read.dag_id: sighting})


@dataclass
class _Reader:
    context: Context
    progress: Progress
    dag_id: str

    @property
    def deployment(self) -> Deployment:
        return self.context.deployment(self.progress.request.deployment)

    @property
    def airflow(self) -> Airflow:
        return self.deployment.airflow

    @property
    def outcomes(self) -> list[Outcome]:
        return [each for each in self.progress.outcomes if each.step.dag_id == self.dag_id]

    @cached_property
    def graph(self) -> TaskGraph:
        return TaskGraph(if_shown(self.airflow.tasks, self.dag_id) or ())

    def backfills(self) -> Fields:
        native = self.airflow.backfills
        return {
            "backfills": tuple(islice(native.of(self.dag_id), RECENT_BACKFILLS) if native else ())
        }

    def in_flight(self) -> Fields:
        followed = [each for each in self.outcomes if each.is_followed or each.phase is Phase.SENT]
        is_batched = any(
            leg.batch for leg in self.progress.request.legs if leg.dag_id == self.dag_id
        )
        # A batch can rerun a partition as a new run, so what it has sent is found by date.
        by_date = [o for o in followed if not _run_id(o) or (is_batched and o.phase is Phase.SENT)]
        neighbours = self._listed(by_date)
        active = {run.id: run for run in if_present(self.airflow.active_runs, self.dag_id) or ()}
        runs = {each.id: neighbours.get(each.step.key) for each in by_date}
        for each in followed:
            if each.id not in runs:
                runs[each.id] = active.get(_run_id(each)) or self._run(each)
        return {
            "active": tuple(active.values()),
            "unmarked": {
                each.id: tasks for each in by_date if (tasks := self._unmarked(each, runs[each.id]))
            },
            "neighbours": tuple(neighbours.values()),
            **self._judged([each for each in followed if each.is_followed], runs),
        }

    def every_run(self) -> Fields:
        listed = self._listed([each for each in self.outcomes if not each.step.undated_id])
        runs = {
            each.id: self._run(each) if each.step.undated_id else listed.get(each.step.key)
            for each in self.outcomes
        }
        return self._judged(self.outcomes, runs)

    def code(self) -> Fields:
        leg = next(leg for leg in self.progress.request.legs if leg.dag_id == self.dag_id)
        dag = if_present(self.airflow.dag, self.dag_id)
        if dag is None or (dag.parsed_at and dag.parsed_at == leg.code.parsed_at):
            return {"dag": dag}
        source = if_shown(self.airflow.source, self.dag_id)
        now = fingerprint(dag, tuple(self.graph.tasks.values()), source)
        replace_first_fingerprint(self.context, self.progress, dag, source, now)
        return {"dag": dag, "fingerprint": now}

    def next_steps(self, scope: Scope) -> Fields:
        deployment, now = self.deployment, self.context.now()
        profile = read_profile(deployment, self.dag_id, now)
        snapshot = read_snapshot(deployment, scope, profile, now, self.context.store)
        fresh = review(build(scope, snapshot, deployment.policy), snapshot, Surroundings())
        fields: Fields = {"fresh": fresh, "snapshot": snapshot}
        if profile.waits_for_past and fresh.steps:
            fields["previous"] = previous = run_before(
                self.airflow, profile.dag, fresh.steps[0].date
            )
            if previous and not previous.in_flight:
                failed = self.airflow.task_instances(self.dag_id, [previous.id])
                fields["previous_failed"] = has_failed(
                    previous, failed[previous.id], snapshot.may_fail
                )
        return fields

    def rest_of_plan(self, scope: Scope) -> Fields:
        now, own = self.context.now(), self.progress.request.id
        return {"rest": make_plan(self.deployment, scope, now, self.context.store, for_request=own)}

    def _listed(self, outcomes: Sequence[Outcome]) -> dict[str, Run]:
        if not outcomes:
            return {}
        dag = Dag(
            self.dag_id, None, partitioned=self.progress.plan.target_for(self.dag_id).partitioned
        )
        span = Span.covering([each.step.date for each in outcomes])
        return if_present(lambda: by_key(self.airflow.runs(dag, span))) or {}

    def _run(self, outcome: Outcome) -> Run | None:
        return if_present(self.airflow.run, self.dag_id, _run_id(outcome))

    def _unmarked(self, outcome: Outcome, run: Run | None) -> tuple[TaskInstance, ...]:
        is_held = outcome.phase is Phase.SENT and outcome.step.marks
        if not (is_held and run and run.in_flight and outcome.is_launched_as(run)):
            return ()
        instances = self.airflow.task_instances(self.dag_id, [run.id])[run.id]
        return tuple(
            i for i in instances if i.task_id in outcome.step.marks and i.state != "skipped"
        )

    def _judged(self, outcomes: Sequence[Outcome], runs: dict[str, Run | None]) -> Fields:
        results = {
            each.id: self._result(each, run)
            for each in outcomes
            if (run := runs[each.id])
            and not (run.in_flight or (each.result and each.result.is_of(run)))
        }
        return {"runs": runs, "results": results}

    def _result(self, outcome: Outcome, run: Run) -> Result:
        step, settings = outcome.step, self.deployment.policy.settings_for(self.dag_id)
        instances = self.airflow.task_instances(self.dag_id, [run.id])[run.id]
        own = [each for each in instances if step.tasks is None or each.task_id in step.tasks]
        # The order among the tasks matters only where some were skipped.
        graph = self.graph if any(each.state == "skipped" for each in own) else TaskGraph(())
        verdict = judge(run, instances, graph, settings.may_fail, step.tasks)
        failed = next(iter(failures(own, settings.may_fail)), None)
        deviations = {
            "left_out_ran": any(
                i.task_id in step.marks and i.state == "success" for i in instances
            ),
            "other_conf": (step.is_whole or step.marks)
            and not has_conf(run, self.progress.plan.conf_for(step)),
        }
        # Of every task, since a change to the code can add one that the step does not name.
        starts = (each.started_at for each in instances if each.seconds)
        counter = settings.row_count_task
        counts = counter is not None and verdict is Verdict.SUCCEEDED
        counts &= step.tasks is None or counter in step.tasks
        return Result(
            verdict,
            run.state,
            run.attempt,
            run.ended_at,
            run.seconds,
            last_task_start=max(filter(None, starts), default=None),
            failed_task=failed.task_id if failed else None,
            exception=read_exception(self.airflow, self.dag_id, run, failed) if failed else None,
            log_url=self.airflow.log_url(self.dag_id, run.id, failed) if failed else None,
            deviation=next((code for code, holds in deviations.items() if holds), None),
            counted=counts,
            rows=self._rows(run, counter, settings.row_count_key) if counter and counts else None,
        )

    def _rows(self, run: Run, task: str, key: str) -> int | None:
        value = str(if_shown(self.airflow.xcom, self.dag_id, run.id, task, key))
        return int(value) if value.isdecimal() else None


def _run_id(outcome: Outcome) -> str:
    return outcome.run_id or outcome.step.undated_id or ""
