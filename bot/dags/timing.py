"""Establishes a DAG's schedule and zone from evidence, since the API misreports the zone."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from enum import StrEnum
from itertools import islice
from zoneinfo import ZoneInfo

from bot.dags.model import Dag, Run
from bot.errors import UserError
from bot.remarks import Remark, remark
from bot.schedule import Interval, Schedule, Span, Timetable, parse_schedule, runs_in, zone_names

WIDEST_OFFSET = timedelta(hours=14)
HALF_YEAR = timedelta(days=184)
# Where only the offsets are known, the name that people expect comes first.
FAMILIAR_ZONES = (
    *("UTC", "Europe/London", "Europe/Berlin", "Europe/Helsinki", "Europe/Moscow"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
    *("America/Sao_Paulo", "Pacific/Honolulu", "Australia/Sydney", "Pacific/Auckland"),
    *("Asia/Dubai", "Asia/Kolkata", "Asia/Singapore", "Asia/Tokyo"),
)


class ZoneOrigin(StrEnum):
    CONFIG = "config"
    SOURCE = "source"
    SERVER = "server"
    OFFSETS = "offsets"


@dataclass(frozen=True)
class Timing:
    zone: ZoneInfo
    origin: ZoneOrigin
    # None where the calculator cannot reproduce the DAG's timetable.
    schedule: Schedule | None = None
    # False where nothing shows whether the timetable is a trigger or has data intervals.
    knows_intervals: bool = False
    # Why a person should check the zone, if they should.
    doubt: Remark | None = None
    # A trigger timetable with an `interval` fires this long after each logical date.
    lag: timedelta = timedelta()


@dataclass(frozen=True)
class Probe:
    """The dates that dry runs over these spans gave."""

    spans: Sequence[Span]
    dates: Sequence[datetime]
    lag: timedelta = timedelta()


def read_rule(dag: Dag) -> Schedule | None:
    """The DAG's cron expression or fixed interval, in UTC for now, if that is what it has."""
    try:
        return parse_schedule(dag.schedule or "", Timetable.TRIGGER, ZoneInfo("UTC"))
    except UserError:
        return None


def probe_spans(rule: Schedule, now: datetime) -> list[Span]:
    """A short range last winter and one last summer, each holding a run in any zone."""
    is_alike_every_hour = set(str(rule.rule).split()[1:]) == {"*"}
    margin = timedelta(minutes=30) if is_alike_every_hour else WIDEST_OFFSET
    starts = (datetime(now.year - 1, month, 1, tzinfo=UTC) for month in (1, 7))
    firsts = (islice(runs_in(rule, Span(start, start + HALF_YEAR)), 1) for start in starts)
    return [Span(run.start - margin, run.start + margin) for first in firsts for run in first]


def establish(
    dag: Dag,
    *,
    candidates: Sequence[Timing],
    timetable: Timetable | None,
    history: Sequence[Run],
    probe: Probe | None,
) -> Timing:
    """Keep the zone and timetable with which the calculator reproduces what Airflow shows.

    The likeliest candidate comes first, and the newest run. `probe` is None without a dry run.
    """
    if (rule := read_rule(dag)) is None:
        return candidates[0]
    if probe and probe.lag:
        return replace(candidates[0], lag=probe.lag)
    past = [
        run.interval
        for run in history
        if run.automated and run.interval and run.interval.start == run.logical_date
    ]
    if sample := dag.next_run or next(iter(past), None):
        timetable = Timetable.TRIGGER if sample.start == sample.end else Timetable.INTERVAL
    rule = replace(rule, timetable=timetable or Timetable.TRIGGER)
    evidence = _Evidence(dag, rule, past, probe)
    if (chosen := _choose(candidates, evidence)) is None:
        return candidates[0]
    return replace(
        chosen,
        schedule=replace(rule, zone=chosen.zone),
        knows_intervals=timetable is not None,
        doubt=_doubt(chosen, candidates, evidence),
    )


@dataclass(frozen=True)
class _Evidence:
    dag: Dag
    rule: Schedule
    past: Sequence[Interval]
    probe: Probe | None

    def allows(self, timing: Timing) -> bool:
        """Whether the zone gives the next run and every date that a dry run listed."""
        probed = self.probe.dates if self.probe else ()
        return all(self._runs(timing, Span(date, date)) for date in probed) and (
            self.dag.next_run is None or self._gives(timing, self.dag.next_run)
        )

    def bears_out(self, timing: Timing) -> bool:
        """Whether the rest agrees too, which a run in flight or an older schedule can prevent."""
        if not self.allows(timing):
            return False
        if self.probe is None:
            is_settled = timing.origin is ZoneOrigin.CONFIG or isinstance(self.rule.rule, timedelta)
            return is_settled or all(self._gives(timing, run) for run in self.past)
        spans = self.probe.spans
        if self.dag.partitioned:
            spans = [
                Span(*(end.replace(tzinfo=timing.zone) for end in (s.first, s.last))) for s in spans
            ]
        expected = {run.start for span in spans for run in self._runs(timing, span)}
        return expected == set(self.probe.dates)

    def _gives(self, timing: Timing, run: Interval) -> bool:
        return run in self._runs(timing, Span(run.start, run.start))

    def _runs(self, timing: Timing, span: Span) -> list[Interval]:
        return list(runs_in(replace(self.rule, zone=timing.zone), span))


def _choose(candidates: Sequence[Timing], evidence: _Evidence) -> Timing | None:
    if found := next(filter(evidence.bears_out, candidates), None):
        return found
    unnamed = next(filter(evidence.bears_out, _unnamed()), None)
    allowed = next(filter(evidence.allows, candidates), None)
    if evidence.probe:
        return unnamed or allowed or next(filter(evidence.allows, _unnamed()), None)
    # With no dry run to confirm the dates, a zone is never guessed. If none gives the old runs,
    # the schedule has changed since, and the next run decides.
    return allowed if evidence.dag.next_run and not unnamed else None


def _unnamed(names: Iterable[str] = ()) -> Iterator[Timing]:
    for name in names or (*FAMILIAR_ZONES, *sorted(zone_names())):
        yield Timing(ZoneInfo(name), ZoneOrigin.OFFSETS)


def _doubt(chosen: Timing, candidates: Sequence[Timing], evidence: _Evidence) -> Remark | None:
    if (configured := candidates[0]).origin is ZoneOrigin.CONFIG:
        return None if chosen is configured else remark("zone_misconfigured", other=configured.zone)

    # An hourly schedule fits many zones. A start_date at local midnight is the only hint left.
    def starts_at_midnight(timing: Timing) -> bool:
        start = evidence.dag.start_date
        return start is not None and start.astimezone(timing.zone).time() == time.min

    if any(
        starts_at_midnight(t) for t in candidates if t is chosen or t.origin is ZoneOrigin.SOURCE
    ):
        return None
    rivals = _unnamed(FAMILIAR_ZONES) if chosen.origin is ZoneOrigin.SERVER else candidates
    for rival in filter(evidence.bears_out, filter(starts_at_midnight, rivals)):
        return remark("zone_ambiguous", other=rival.zone)
    return None
