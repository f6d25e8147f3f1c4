from datetime import date, timedelta
from random import Random

import pytest

from bot.errors import UserError
from bot.dags.task_names import tasks_to_clear
from bot.dags.model import Task
from bot.parsing.intent import ClearScope
from bot.planning.plan import Action, Skip
from tests.support.snapshots import NOW, plan, profile, run, said, utc

RULES = ["@daily", "30 2 * * *", "0 */6 * * *", "0 9 * * 1-5", "7h"]
ZONES = ["UTC", "Asia/Tokyo", "America/New_York", "Australia/Lord_Howe"]
RERUN_BY_MODE = {"none": (), "failed": ("failed",), "completed": ("failed", "success")}


def test_a_plan_touches_just_what_was_asked_for_is_due_and_may_be_run():
    random, seen = Random(3), set()
    for _ in range(150):
        dag = profile(*map(random.choice, (RULES, ZONES, ["trigger", "interval"])))
        first = random.choice([date(2026, 3, 5), date(2026, 4, 2), date(2026, 6, 10)])
        days = [first + timedelta(n) for n in range(random.randint(1, 8))]
        left_out, mode = random.choice(days), random.choice(list(RERUN_BY_MODE))
        bare = plan(f"{days[0]} {days[-1]}", dag, anchor=NOW)
        states = {
            planned.logical_date: random.choice(["success", "failed", "queued", "running"])
            for planned in bare.touched
            if random.random() < 0.5
        }
        existing = [run(moment.isoformat(), state) for moment, state in states.items()]
        words = f"{days[0]} {days[-1]} --except {left_out} --reprocess-behavior {mode}"

        made = plan(words, dag, existing, anchor=NOW)

        dates = [planned.logical_date for planned in made.runs]
        assert dates == sorted({planned.logical_date for planned in bare.runs})
        for planned, calculated in zip(made.runs, bare.runs, strict=True):
            day = planned.logical_date.astimezone(made.zone).date()
            state = states.get(planned.logical_date)
            is_wanted = day != left_out and calculated.interval.end < NOW
            is_free = state is None or state in RERUN_BY_MODE[mode]
            expected = Action.RERUN if state else Action.CREATE
            assert day in days
            assert planned.action is (expected if is_wanted and is_free else Action.SKIP)
            assert (planned.why is None) == (planned.action is not Action.SKIP)
            seen.add(planned.why or planned.action)
        assert bool(made.blocks) == (not made.touched)
    assert len(seen) == 7


def test_where_the_dry_run_disagrees_its_runs_are_shown_and_that_is_said():
    listed = dict.fromkeys([utc("2026-03-01"), utc("2026-03-03")])

    made = plan("2026-03-01 2026-03-03", profile(), listed=listed)

    assert [(r.logical_date, r.interval) for r in made.runs] == [(date, None) for date in listed]
    assert "disagree on 2026-03-02" in said(made, "warn")


def test_a_run_that_ends_between_two_readings_is_no_disagreement():
    ending = run("2026-03-01", "failed", ended_at=NOW + timedelta(seconds=1))
    words = "2026-03-01 2026-03-02 --reprocess-behavior failed"

    made = plan(words, profile(), [ending], listed={utc("2026-03-02"): None})

    assert [planned.why for planned in made.runs] == [Skip.IN_FLIGHT, None]
    assert "disagree" not in said(made)


def test_a_task_pattern_that_would_make_re_backtrack_is_just_matched():
    tasks = [Task("a" * 200 + "_"), Task("aaa")]

    assert tasks_to_clear(ClearScope(pattern="^(a+)+$"), tasks) == ["aaa"]
    with pytest.raises(UserError, match="No task matches"):
        tasks_to_clear(ClearScope(pattern=".*.*.*.*.*.*x"), tasks)
