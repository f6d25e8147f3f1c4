"""Several people do anything to a request, in any order, through the real use cases."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from bot.errors import UserError
from bot.parsing.intent import Reprocess
from bot.policy.principal import Principal
from bot.remarks import remark
from bot.requests.events import ENDINGS, Event, Kind
from bot.requests.leg import Batch
from bot.requests.outcome import Phase
from bot.requests.request import TRANSITIONS, Cause, State
from bot.store.audit import AuditFilter
from bot.workflow import controls, decisions, journal
from tests.support import samples
from tests.support.samples import NOW, POLICY

# The requester starts out in the approvers' group too.
REQUESTER = "UADA"
NAMES = [REQUESTER, "UBEN", "UCHI", "UDEE"]
PEOPLE = st.sampled_from(NAMES)
STEERING = {
    "pause": controls.pause,
    "resume": controls.resume,
    "throttle": lambda *call: controls.throttle(*call, 1),
}
CANCELS = {
    f"cancel {how.name}": lambda *call, how=how: controls.cancel(*call, how)
    for how in controls.Cancel
}
ACTS = STEERING | CANCELS
ACTS |= {"approve": decisions.approve, "withdraw": decisions.withdraw}
ACTS |= {"deny": lambda *call: decisions.deny(*call, "no")}
MOVING = (State.APPROVED, State.RUNNING, State.DRAINING)


class Walk(RuleBasedStateMachine):
    def __init__(self, reached):
        super().__init__()
        self.reached, self.stack = reached, ExitStack()
        self.now, self.group = NOW, set(NAMES[:3])

    @initialize(needed=st.sampled_from([2, 1, 0]))
    def open(self, needed):
        path = Path(self.stack.enter_context(tempfile.TemporaryDirectory())) / "bot.db"
        serving = samples.serving(path, f"{POLICY}approvals = {needed}", lambda: self.now)
        self.context, self.needed = self.stack.enter_context(serving), needed
        self.file()

    def teardown(self):
        self.stack.close()

    def person(self, name):
        return Principal(name, name, {"SPLATFORM": frozenset(self.group)})

    def file(self):
        self.group |= set(NAMES[:3])
        self.request = samples.file(self.context, samples.plan(), self.person(REQUESTER))
        self.approved_by, self.deadline = set(), self.now + timedelta(hours=24)

    def look(self):
        with self.context.store.reading() as tables:
            request = tables.requests.get(self.request.id)
            events = list(tables.audit.find(AuditFilter(request.id)))
            version = sum(card.version for card in tables.outbox.stale_cards())
            return request, events, version

    def is_allowed(self, name, act):
        """Who may do what, stated apart from the code."""
        request, is_peer = self.request, name in self.group and name != REQUESTER
        if act == "approve":
            is_new = name not in self.approved_by and self.now < self.deadline
            return request.state is State.PENDING and is_peer and is_new
        if act in ("deny", "withdraw"):
            return request.state is State.PENDING and (
                is_peer if act == "deny" else name == REQUESTER
            )
        if act == "resume" and request.pause and request.pause.cause is Cause.BREAKER:
            return is_peer
        states = {"pause": MOVING, "resume": [State.PAUSED]}.get(act, TRANSITIONS)
        if act in CANCELS and request.state is State.CANCELLING:
            return False
        return request.state in states and (is_peer or name == REQUESTER)

    @rule(name=PEOPLE, act=st.sampled_from(list(ACTS)))
    def anyone_tries_anything(self, name, act):
        self.act(name, act)

    @rule(name=PEOPLE)
    def someone_tries_to_move_it_on(self, name):
        """Chance alone would end most requests before they had run."""
        onward = {State.PENDING: "approve", State.PAUSED: "resume"}
        self.act(name, onward.get(self.request.state, "pause"))

    def act(self, name, act):
        expected, (before, old_events, old_version) = self.is_allowed(name, act), self.look()
        try:
            ACTS[act](self.context, self.person(name), before.id)
        except UserError:
            was_allowed = False
        else:
            was_allowed = True
        self.request, events, version = self.look()
        new = [(event.kind is Kind.REFUSED, event.actor.id) for event in events[len(old_events) :]]
        assert expected == was_allowed
        if not was_allowed:
            assert (self.request, version, new) == (before, old_version, [(True, name)])
        elif new or self.request != before:
            assert (version, new) == (old_version + 1, [(False, name)])
        assert self.request.state in {before.state, *TRANSITIONS.get(before.state, ())}
        assert sum(event.kind in ENDINGS for event in events) == (not self.request.is_open)
        self.approved_by |= {name} if was_allowed and act == "approve" else set()
        if self.request.state in (*MOVING, State.PENDING):
            is_approved = len(self.approved_by) >= self.needed
            assert is_approved == (self.request.state in MOVING)
        self.reached.add(self.request.state)
        if not before.is_open:
            with self.context.store.reading() as tables:
                tables.audit.verify()
            self.file()

    @rule(name=PEOPLE, hours=st.sampled_from([0, 13]))
    def time_passes_and_someone_joins_or_leaves_the_group(self, name, hours):
        self.group ^= {name}
        self.now += timedelta(hours=hours)

    @precondition(lambda self: self.request.state in MOVING)
    @rule()
    def the_runner_launches_or_trips_the_breaker(self):
        with self.context.store.writing() as tables:
            progress = tables.requests.progress(self.request.id)
            if self.request.state is State.APPROVED:
                leg = replace(
                    self.request.legs[0],
                    batch=Batch(progress.plan.scope.span, Reprocess.NONE, 3, 0),
                )
                moved = self.request.to(State.RUNNING).with_leg(leg)
                queued = (outcome.to(Phase.QUEUED) for outcome in progress.outcomes)
                tables.requests.save_outcomes(moved.id, queued)
            else:
                moved = self.request.paused(Cause.BREAKER, remark("no_such_backfill"))
            event = Event(Kind.LAUNCHED, remark("put_off"))
            self.request = journal.save(tables, progress, moved, self.now, event).request


def test_only_the_right_people_move_a_request_and_each_move_is_on_record():
    reached = set()
    run_state_machine_as_test(
        lambda: Walk(reached),
        settings=settings(
            max_examples=15, stateful_step_count=25, derandomize=True, deadline=None, database=None
        ),
    )
    assert reached >= {State.PENDING, State.APPROVED, State.PAUSED, State.CANCELLED}


def test_every_state_can_be_reached_and_every_open_one_can_end():
    def reachable(state):
        seen = {state}
        while more := {to for each in seen for to in TRANSITIONS.get(each, ())} - seen:
            seen |= more
        return seen

    assert reachable(State.PENDING) == set(State)
    assert set(State) - set(TRANSITIONS) == set(map(State, ENDINGS))
    assert all(State.CANCELLED in reachable(state) for state in TRANSITIONS)
