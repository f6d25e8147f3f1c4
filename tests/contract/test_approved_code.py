"""An approval is for the code as it was, for as long as the work runs."""


def wait_for_a_parse(team, number):
    """After which the tasks that have started are known to have run the approved code."""
    seen = team.lab.now()
    team.until(lambda: team.progress(number).request.legs[0].code.parsed_at > seen)


def test_an_edit_during_a_pause_needs_approval_before_the_rest_runs(lab, team):
    dag = lab.dag()
    dag.order(hold="*")
    number = team.launch(f"run {dag} 2026-01-01 2026-01-03 --max-active-runs 1")
    team.until(dag.executions)
    team.say(f"pause {number}")
    wait_for_a_parse(team, number)
    dag.order()
    team.until(lambda: "1 succeeded" in team.card(number))
    dag.edit("work('work', retries=2)", wait=False)
    team.say(f"resume {number}")

    assert "source file has changed. What is left, 2 new runs," in team.wait_for(
        number, "asked_again"
    )
    card = team.card(number)
    assert "Waiting for approval again" in card
    assert "- work('work')\n+ work('work', retries=2)" in card
    assert dag.executions() == ["2026-01-01"]
    assert "Succeeded" in team.report(team.approve(number))
    assert len(dag.executions()) == 3


def test_an_approval_just_before_airflow_parses_an_edit_starts_nothing(lab, team):
    dag = lab.dag()
    number = team.file(f"run {dag} 2026-01-01")
    dag.edit("work('work') >> work('mail')", wait=False)
    team.approve(number)

    assert "tasks have changed" in team.wait_for(number, "asked_again")
    assert dag.states() == {}


def test_a_run_that_met_an_edit_in_flight_is_named_and_is_no_clean_success(lab, team):
    dag = lab.dag("work('first') >> work('work')")
    dag.order(hold=["first"])
    number = team.launch(f"run {dag} 2026-01-01 2026-01-02 --max-active-runs 1")
    team.until(lambda: dag.executions("first"))
    dag.edit("work('first') >> work('work', retries=2)", wait=False)

    team.wait_for(number, "asked_again")
    dag.order()
    team.until(lambda: "1 of 2 runs succeeded" in team.card(number))
    assert dag.executions("first") == ["2026-01-01"]
    report = team.report(team.approve(number))
    assert "Not done as approved" in report
    assert "1 run may have run code that was not approved: 2026-01-01." in report
    assert "1 run: 1 rerun" in team.say(f"retry {number}")


def test_comments_formatting_and_the_order_of_approvers_void_nothing(lab, team):
    dag = lab.dag("nothing('a')")
    rule = "[[rules]]\nname = 'all'\ndags = '*'\napprovers = {}"
    number = team.start(rule.format("['UAPPROVER', 'UADA']")).launch(f"run {dag} 2026-01-01")
    dag.edit('# Why it is here.\nnothing(\n    "a",\n)')
    team.start(rule.format("['UADA', 'UAPPROVER']"))

    assert "Succeeded" in team.report(number)


def test_a_cancel_of_a_paused_request_starts_nothing(lab, team):
    dag = lab.dag()
    dag.order(hold="*")
    number = team.launch(f"run {dag} 2026-01-01 2026-01-03 --max-active-runs 1")
    team.until(dag.executions)
    paused = team.say(f"pause {number}")
    if lab.major == 3:
        assert "Airflow is now holding its queued runs" in paused
        assert next(lab.api.backfills.of(dag.id)).paused
        assert "Let this batch finish" not in team.say(f"cancel {number}")

    assert "stays paused" in team.say(f"cancel {number} --after-batch")
    dag.order()
    team.until(lambda: team.progress(number).at("succeeded"))
    team.say(f"cancel {number} --now")
    assert "Cancelled by requester. 1 of 3 runs succeeded" in team.report(number)
    assert dag.executions() == ["2026-01-01"]
