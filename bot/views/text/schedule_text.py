"""What a schedule would run, in plain words: a simulation, or a forecast for a real DAG."""

from collections.abc import Iterator

from bot import wording
from bot.dags.forecast import Forecast
from bot.planning.simulate import Simulation
from bot.schedule import Span, Timetable

TIMETABLES = {Timetable.TRIGGER: "trigger timetable", Timetable.INTERVAL: "data intervals"}


def label(simulation: Simulation) -> str:
    settings = TIMETABLES[simulation.schedule.timetable]
    if simulation.catchup is not None:
        settings += f", catchup {'on' if simulation.catchup else 'off'}"
    return f"Airflow {simulation.major}: {settings}" if simulation.major else settings.capitalize()


def summary(simulation: Simulation) -> str:
    when, zone, count = simulation.when, simulation.schedule.zone, simulation.count
    if isinstance(when, Span):
        occasion = f"for {wording.period(when, zone)} ({zone})"
    else:
        occasion = f"at once if unpaused at {when.now.astimezone(zone):%Y-%m-%d %H:%M} ({zone})"
    if not (runs := simulation.runs):
        return f"{wording.count(count, 'run') if count else 'No runs'} {occasion}."
    first, last = (wording.moment(run.start, zone) for run in (runs[0], runs[-1]))
    extent = f"logical dates from {first}" + (f" to {last}" if count == len(runs) else "")
    if count == 1:
        extent = f"the logical date {first}"
    return f"{wording.count(count, 'run')} {occasion}, with {extent}."


def forecast_text(forecast: Forecast) -> str:
    dates = wording.dates((run.start for run in forecast.runs), forecast.zone)
    advice = [avoidance(forecast)] if forecast.count and forecast.dag.paused else []
    lead = conclusion(forecast) + (f": {dates}." if dates else ".")
    return "\n".join([lead, *explanation(forecast), *advice])


def conclusion(forecast: Forecast) -> str:
    if not forecast.dag.paused:
        return "This DAG is not paused"
    if forecast.count is None:
        return "Unpausing would fire an unknown number of runs"
    return f"Unpausing would fire {wording.count(forecast.count, 'run')}"


def explanation(forecast: Forecast) -> Iterator[str]:
    dag = forecast.dag
    if forecast.count is None:
        first = (
            f" The next run is {wording.moment(dag.next_run.start, forecast.zone)}."
            if dag.next_run
            else ""
        )
        yield f"I cannot calculate this timetable.{first}"
    elif not dag.schedule:
        yield (
            "No run is due by the clock. `@once`, `@continuous` or waiting assets could still "
            "start one."
        )
    elif not dag.paused:
        yield f"The scheduler has {wording.count(forecast.count, 'run')} left to create for now."
    elif forecast.count > dag.max_active_runs:
        yield f"They would go oldest first, {dag.max_active_runs} at a time."
    if forecast.waiting and dag.paused:
        yield f"{wording.count(forecast.waiting, 'run')} already queued or running would go on too."


def avoidance(forecast: Forecast) -> str:
    if not forecast.dag.catchup:
        return (
            "To avoid it: catchup is off, so only the latest run fires. A `start_date` in the "
            "future holds that too."
        )
    return (
        "To avoid them: set `catchup=False` in the DAG's file, wait until Airflow has parsed it, "
        "and ask again. Then fill just the dates you need with `/backfill preview "
        f"{forecast.dag.id} FROM TO`."
    )
