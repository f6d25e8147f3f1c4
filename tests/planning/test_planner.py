from datetime import date, timedelta
from random import Random

import pytest

from bot.dags.model import Task
from bot.dags.task_names import tasks_meant
from bot.errors import UserError
from bot.planning.step import Skip
from bot.views.text.plan_text import action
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
            planned.date: random.choice(["success", "failed", "queued", "running"])
            for planned in bare.steps
            if random.random() < 0.5
        }
        existing = [run(moment.isoformat(), state) for moment, state in states.items()]
        words = f"{days[0]} {days[-1]} --except {left_out} --reprocess-behavior {mode}"

        made = plan(words, dag, existing, anchor=NOW)

        dates = [planned.date for planned in made.runs]
        assert dates == sorted({planned.date for planned in bare.runs})
        for planned, calculated in zip(made.runs, bare.runs, strict=True):
            day = planned.date.astimezone(made.target.zone).date()
            state = states.get(planned.date)
            is_wanted = day != left_out and calculated.interval.end < NOW
            is_free = state is None or state in RERUN_BY_MODE[mode]
            expected = "rerun" if state else "create"
            assert day in days
            assert action(planned) == (expected if is_wanted and is_free else "skip")
            seen.add(getattr(planned, "why", None) or action(planned))
        assert bool(made.blocks) == (not made.steps)
    assert len(seen) == 7


def test_where_the_dry_run_disagrees_its_runs_are_shown_and_that_is_said():
    listed = dict.fromkeys([utc("2026-03-01"), utc("2026-03-03")])

    made = plan("2026-03-01 2026-03-03", profile(), listed=listed)

    assert [(r.date, r.interval) for r in made.runs] == [(date, None) for date in listed]
    assert "disagree on 2026-03-02" in said(made, "warn")


def test_a_run_that_ends_between_two_readings_is_no_disagreement():
    ending = run("2026-03-01", "failed", ended_at=NOW + timedelta(seconds=1))
    words = "2026-03-01 2026-03-02 --reprocess-behavior failed"

    made = plan(words, profile(), [ending], listed={utc("2026-03-02"): None})

    assert ([each.why for each in made.advice.skipped], len(made.steps)) == ([Skip.IN_FLIGHT], 1)
    assert "disagree" not in said(made)


def test_a_task_pattern_that_would_make_re_backtrack_is_just_matched():
    tasks = [Task("a" * 200 + "_"), Task("aaa")]

    assert tasks_meant((), "^(a+)+$", tasks) == {"aaa"}
    with pytest.raises(UserError, match="No task matches"):
        tasks_meant((), ".*.*.*.*.*.*x", tasks)
