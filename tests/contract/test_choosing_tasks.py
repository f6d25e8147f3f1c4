"""Backfills of some tasks."""

import pytest

from bot.dags.model import ALL_TIME

PIPELINE = "work('extract') >> work('load') >> work('mail') >> work('archive')"
# The lab's DAGs have ended, so they have no next run to show their kind of timetable.
BRIEF_HOLD = "hold_seconds = 12\n[dags.{}]\ntimetable = 'trigger'"
CANNOT_HOLD = "cannot hold a new run while tasks are marked skipped"


def counts(dag, *tasks):
    return [len(dag.executions(task)) for task in tasks]


def states(lab, dag):
    first = next(lab.api.runs(lab.api.dag(dag.id), ALL_TIME)).id
    return {each.task_id: each.state for each in lab.api.task_instances(dag.id, [first])[first]}


def test_a_task_is_skipped_on_a_new_date_or_the_request_is_refused(lab, team):
    dag = lab.dag(PIPELINE)
    team.start(BRIEF_HOLD.format(dag))
    preview = team.say(f"preview {dag} 2026-01-01 --skip-task MAIL")
    if lab.major == 2:
        assert CANNOT_HOLD in preview
        assert "airflow dags backfill --task-regex" in preview
        assert "Filed" not in team.say(f"run {dag} 2026-01-01 --skip-task mail --reason x")
        return
    assert "`archive` would be skipped too" in preview

    number = team.launch(f"run {dag} 2026-01-01 --skip-task mail")
    assert "1 of 1 run succeeded" in team.report(number)
    assert counts(dag, "extract", "load", "mail", "archive") == [1, 1, 0, 0]
    assert states(lab, dag)["mail"] == "skipped"

    assert "since `mail` before it" in team.say(f"clear {dag} 2026-01-01 --task archive")
    assert "1 missing" in team.say(f"gaps {dag} 2026-01-01 --task archive")
    team.report(team.launch(f"gaps {dag} 2026-01-01 --task archive"))
    assert counts(dag, "extract", "load", "mail", "archive") == [1, 1, 1, 1]


def test_a_group_runs_on_a_new_date_with_what_it_needs(lab, team):
    dag = lab.dag(
        "(fetch := work('fetch')) >> mapped('sales.load', 2) >> work('publish')\n"
        "fetch >> mapped('stock', 2)"
    )
    team.start(BRIEF_HOLD.format(dag))
    pasted = f"airflow dags backfill {dag} -s 2026-01-01 -e 2026-01-01 -t ^sales"
    if lab.major == 2:
        assert CANNOT_HOLD in team.say(f"preview {pasted}")
        return
    assert "`fetch` and `sales.load`" in team.say(f"preview {pasted}")

    assert "1 of 1 run succeeded" in team.report(team.launch(f"run {dag} 2026-01-01 --task sales"))
    assert counts(dag, "fetch", "sales.load", "stock", "publish") == [1, 2, 0, 0]


def test_a_run_whose_tasks_were_not_marked_in_time_is_failed(lab, team):
    dag = lab.dag("work('load') >> work('mail')")
    dag.order(hold=["load"])
    team.start(BRIEF_HOLD.format(dag))
    if lab.major == 2:
        assert CANNOT_HOLD in team.say(f"preview {dag} 2026-01-01 --task load")
        return
    number = team.launch(f"run {dag} 2026-01-01 --skip-task mail")
    team.until(dag.states)
    # The bot is away until the run has started.
    while not dag.executions("load"):
        lab.pass_time()

    assert "could not mark `mail`" in team.wait_for(number, "halted")
    # Not the run's state, which a scheduler that is looking at it can set from `mail` alone.
    assert states(lab, dag) == {"load": "failed", "mail": "skipped"}


def test_a_skipped_task_keeps_its_state_on_an_old_date(lab, team):
    dag = lab.dag("work('load') >> [work('mail'), work('publish')]")
    dag.run("2026-01-01")
    rerun = f"{dag} 2026-01-01 --reprocess-behavior completed"
    assert "To leave it out, use `--skip-task mail`" in team.say(f"preview {rerun}")

    team.report(team.launch(f"run {rerun} --skip-task mail"))
    assert counts(dag, "load", "mail", "publish") == [2, 1, 2]
    assert states(lab, dag)["mail"] == "success"


@pytest.mark.parametrize("command", ["clear", "gaps"])
def test_a_task_that_was_added_runs_over_old_dates_and_nothing_is_repeated(lab, team, command):
    dag = lab.dag("work('load')")
    dag.run("2026-01-01")
    dag.edit("work('load') >> work('audit')")
    dag.run("2026-01-02")
    dates = "2026-01-01" if command == "clear" else "2026-01-01 2026-01-02"

    number = team.launch(f"{command} {dag} {dates} --task audit")
    assert "1 of 1 run succeeded" in team.report(number)
    assert sorted(dag.executions("audit")) == dag.executions("load") == ["2026-01-01", "2026-01-02"]


def test_every_kind_of_request_leaves_out_what_the_policy_says_never_to_rerun(lab, team):
    dag = lab.dag("work('load') >> work('bill')")
    dag.run("2026-01-01")
    team.start(f"[dags.{dag}]\nnever_rerun = 'bill'")

    for command in (
        f"run {dag} 2026-01-01 --reprocess-behavior completed",
        f"clear {dag} 2026-01-01 --task load --downstream",
    ):
        number = team.file(command)
        assert "never to rerun `bill`" in team.card(number)
        team.report(team.approve(number))
    assert counts(dag, "load", "bill") == [3, 1]
    assert "never to rerun `bill`" in team.say(f"clear {dag} 2026-01-01 --task bill")


def test_a_clear_behind_a_failure_is_refused_and_the_failure_is_named(lab, team):
    dag = lab.dag("work('extract') >> work('load')")
    dag.order(fail=["extract"])
    number = team.launch(f"run {dag} 2026-01-01 2026-01-02")
    failure = " dates: `extract`, RuntimeError Ordered to fail, with password="
    for said in (team.report(number), team.card(number), team.say(f"why {dag}")):
        assert failure in said
        assert "hunter2" not in said
    dag.order()

    preview = team.say(f"clear {dag} 2026-01-01 --task load")
    assert "`load` would not run in 1 run (2026-01-01), since `extract` before it" in preview
    assert "Filed" not in team.say(f"clear {dag} 2026-01-01 --task load --reason x")
    both = team.launch(f"clear {dag} 2026-01-01 --task load --task extract")
    assert "1 of 1 run succeeded" in team.report(both)
