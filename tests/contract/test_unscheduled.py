"""DAGs that are paused, and DAGs that have no schedule."""

CONF = '{"day": "{{ ds }}", "files": ["{{ds_nodash}}.csv"], "until": "{{ data_interval_end }}"}'


def is_paused(lab, dag):
    return lab.api.dag(dag.id).paused


def test_a_dag_is_unpaused_for_the_work_and_paused_again_after_a_restart(lab, team):
    dag = lab.dag()
    dag.set_paused(True)
    dag.order(hold=["2026-01-01"])
    assert "With `--unpause`, I unpause it" in team.say(f"preview {dag} 2026-01-01")
    number = team.file(f"run {dag} 2026-01-01 --unpause")
    team.take_turn(number)
    assert is_paused(lab, dag)

    team.approve(number)
    team.until(dag.executions)
    team.start()
    dag.order()
    assert "1 of 1 run succeeded" in team.report(number)
    assert is_paused(lab, dag)
    kinds = [entry.kind for entry in team.events(number)]
    assert [kind for kind in kinds if kind.startswith("dag_")] == ["dag_unpaused", "dag_paused"]


def test_a_dag_that_someone_else_has_paused_and_unpaused_is_left_as_they_have_it(lab, team):
    dag = lab.dag()
    dag.set_paused(True)
    dag.order(hold=["2026-01-01"])
    number = team.launch(f"run {dag} 2026-01-01 --unpause")
    team.until(dag.executions)

    dag.set_paused(True)
    assert "paused" in team.wait_for(number, "done_outside")
    dag.set_paused(False)
    dag.order()
    team.report(number)
    assert not is_paused(lab, dag)


def test_each_period_gets_one_run_with_its_dates_in_the_conf(lab, team):
    dag = lab.dag(schedule="None")
    words = f"{dag} 2026-01-01 2026-01-02 --every @daily --dag-run-conf '{CONF}'"
    preview = team.say(f"preview {words}")
    assert '"day": "2026-01-01"' in preview
    assert '"files": ["20260102.csv"]' in preview

    assert "Blocked:* The conf has a template" in team.say(
        f"preview {words.replace('_nodash', '|x')}"
    )

    assert "2 of 2 runs succeeded" in team.report(team.launch(f"run {words}"))
    assert lab.api.run(dag.id, "backfill_bot__2026-01-02T00:00:00+00:00").conf == {
        "day": "2026-01-02",
        "files": ["20260102.csv"],
        "until": "2026-01-03T00:00:00+00:00",
    }
    team.start(f"[dags.{dag}]\nevery = '@daily'\nconf = {{ day = '{{{{ ds }}}}' }}")
    assert "1 of 1 run succeeded" in team.report(team.launch(f"run {dag} 2026-01-01 2026-01-03"))
    assert sorted(dag.executions()) == ["2026-01-01", "2026-01-02", "2026-01-03"]
