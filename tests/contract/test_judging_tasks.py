"""Success is judged on tasks, whatever Airflow's state for the run."""

HIDDEN_FAILURE = "work('extract') >> work('load') >> work('tidy', trigger_rule='all_done')"


def test_a_green_run_with_a_failed_task_has_failed_for_the_canary_report_gaps_and_retry(lab, team):
    dag = lab.dag(HIDDEN_FAILURE)
    dag.order(fail=["load 2026-01-01"])
    team.start("canary_above = 1")
    number = team.launch(f"run {dag} 2026-01-01 2026-01-02")

    assert (
        team.wait_for(number, "halted")
        == "The canary, 2026-01-01, failed. The failed task is `load`."
    )
    assert dag.states() == {"2026-01-01": "success"}
    team.say(f"resume {number}", "approver")
    assert "1 of 2 runs succeeded; 1 failed (2026-01-01). What failed: `load`." in team.report(
        number
    )
    gaps = team.say(f"gaps {dag} 2026-01-01 2026-01-02")
    assert "1 failed" in gaps
    assert "`load` failed on 2026-01-01" in gaps

    dag.order()
    preview = team.say(f"retry {number}")
    assert "only what failed and what follows it: `load` and `tidy`" in preview
    assert "runs again what had succeeded: `tidy`" in preview
    assert "Succeeded" in team.report(team.launch(f"retry {number}"))
    assert [dag.executions(task).count("2026-01-01") for task in ("extract", "load", "tidy")] == [
        1,
        2,
        2,
    ]


def test_a_failure_by_design_is_none(lab, team):
    dag = lab.dag("work('load') >> work('probe')")
    dag.order(fail=["probe"])
    team.start(f"[dags.{dag}]\nmay_fail = 'probe'")

    assert "1 of 1 run succeeded." in team.report(team.launch(f"run {dag} 2026-01-01"))
    assert dag.states() == {"2026-01-01": "failed"}
    assert "No gaps" in team.say(f"gaps {dag} 2026-01-01")


def test_a_run_whose_work_was_skipped_did_nothing_and_is_no_canary_failure_or_gap(lab, team):
    dag = lab.dag("gate('holiday') >> work('work')")
    dag.order(shut=["2026-01-01"])
    team.start("canary_above = 1")
    number = team.launch(f"run {dag} 2026-01-01 2026-01-02")

    assert "1 of 2 runs succeeded; 1 did nothing (2026-01-01)." in team.report(number)
    assert [each.summary for each in team.events(number) if each.kind == "launching"] == [
        "Sending the canary: 2026-01-01.",
        "Sending the canary: 2026-01-02.",
    ]
    assert "No gaps" in team.say(f"gaps {dag} 2026-01-01 2026-01-02")
    assert "nothing to retry" in team.say(f"retry {number}")
    assert "Did nothing: request" in team.report(team.launch(f"clear {dag} 2026-01-01"))


def test_the_preview_names_what_latest_only_would_skip(lab, team):
    guarded = "LatestOnlyOperator(task_id='guard') >> work('load') >> work('mail')"
    dag = lab.dag(f"{guarded}\nwork('count')")
    some = team.say(f"preview {dag} 2026-01-01")
    dag.edit(guarded)
    everything = team.say(f"preview {dag} 2026-01-01")

    if lab.major == 2:
        assert "would let its downstream tasks run for every date" in everything
    else:
        assert "*Warning:* The `LatestOnlyOperator` `guard` would skip `load` and `mail`" in some
        assert "*Blocked:* The `LatestOnlyOperator` `guard` would skip" in everything
        assert "Request approval" not in everything


def test_a_request_whose_dates_ran_with_another_conf_has_not_succeeded(lab, team):
    dag = lab.dag("nothing()")
    eu, us = (f'run {dag} 2026-01-01 --dag-run-conf {{"region": "{x}"}}' for x in ("eu", "us"))
    first = team.file(eu)
    assert f"Open request {first}, by requester, also covers 1 run" in team.say(
        us.replace("run", "preview", 1)
    )
    second = team.file(us)

    assert "Succeeded" in team.report(team.approve(first))
    report = team.report(team.approve(second))
    assert "Not done as approved" in report
    assert "Nothing was launched. 1 run ran without this request's conf: 2026-01-01." in report


def test_a_date_that_failed_stays_failed_when_the_request_is_planned_again(lab, team):
    dag = lab.dag()
    number = team.file(f"run {dag} 2026-01-01 2026-01-02")
    dag.order(fail=["2026-01-01"])
    dag.run("2026-01-01")
    dag.edit("work('work', retries=0)")
    team.approve(number)
    team.wait_for(number, "asked_again")

    report = team.report(team.approve(number))
    assert "Ended with failures" in report
    assert "1 more dropped out without success (2026-01-01)" in report


def test_failed_runs_of_a_dag_with_no_schedule_are_gaps_and_can_be_mended_and_cleared(lab, team):
    dag = lab.dag("work('extract') >> work('load')", schedule=None, tags="['adhoc']", end_date=None)
    date = None if lab.major == 3 else "2026-01-01"
    dag.order(fail=["load"])
    dag.run(date)
    dates = f"2026-01-01 to {lab.now():%Y-%m-%d}"
    dag.order()

    assert f"`{dag}`: 1 failed (`load`)" in team.say(f"gaps --tag adhoc {dates}")
    assert "1 of 1 run succeeded" in team.report(team.launch(f"gaps {dag} {dates}"))
    assert "1 of 1 run succeeded" in team.report(team.launch(f"clear {dag} {dates} --task extract"))
    assert [len(dag.executions(task)) for task in ("extract", "load")] == [2, 2]


def test_dates_after_every_task_has_ended_are_no_gaps(lab, team):
    dag = lab.dag("nothing('a', end_date=day('2026-01-02'))", end_date=None)
    dag.run("2026-01-01")
    if lab.major == 2:
        team.start(f"[dags.{dag}]\ntimetable = 'interval'\ntimezone = 'UTC'")

    assert team.say(f"gaps {dag} 2026-01").startswith("1 missing\n")
