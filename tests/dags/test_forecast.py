from bot.dags.forecast import MOST_LISTED, forecast
from tests.support.snapshots import NOW, profile, run, utc


def forecast_for(rule, recent=()):
    made = profile(rule, catchup=True, paused=True, start_date=utc("2026-05-01"))
    return forecast(made.dag, made.timing.zone, made.timing.schedule, recent, NOW)


def test_catchup_goes_on_from_the_last_automated_run_and_steps_over_manual_ones():
    recent = [run("2026-06-13", run_type="manual"), run("2026-06-11", run_type="backfill")]

    found = forecast_for("@daily", recent)

    assert [due.start for due in found.runs] == [utc("2026-06-12"), utc("2026-06-14")]
    assert found.count == 2


def test_very_many_runs_are_all_counted_though_not_all_listed():
    found = forecast_for("* * * * *")

    assert (found.count, len(found.runs)) == (45 * 1440 + 720, MOST_LISTED)
