"""People typing commands, and the runner taking its turns, on any lab and without Slack."""

import re
from contextlib import ExitStack
from datetime import timedelta

from bot.errors import UserError
from bot.handlers.slack.commands import COMMANDS
from bot.handlers.slack.dispatcher import Call
from bot.requests.events import ENDINGS
from bot.runner.turn import take_turn
from bot.store.audit import AuditFilter
from bot.store.database import Store
from bot.views.slack.card import card_message
from bot.views.slack.notices import notice_message
from bot.workflow.catalog import Catalog
from bot.workflow.context import Context, Deployment
from bot.workflow.freezes import hold_if_restored
from tests.support import samples
from tests.support.slack_user import Surface

PATIENCE = timedelta(seconds=240)


class Team:
    def __init__(self, lab, path):
        self.lab, self.path, self._stack = lab, path, ExitStack()
        self.connection = lab.connect()

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self._stack.close()

    def start(self, extra_policy=""):
        """Start or restart. `extra_policy` is added to the usual channel and approvers."""
        self._stack.close()
        policy = samples.config(samples.POLICY + extra_policy)
        deployment = Deployment("default", policy, self.connection, Catalog(self.connection))
        self.context = Context(Store(self.path), {"default": deployment}, self.lab.now)
        self._stack.enter_context(self.context.store.serving())
        hold_if_restored(self.context)
        self._due = {}
        return self

    def say(self, text, by="requester"):
        """What the bot answers to `/backfill TEXT`."""
        verb, _, rest = text.partition(" ")
        call = Call(self.context, None, samples.person(by), rest, None, None)
        try:
            return _read(COMMANDS[verb].run(call))
        except UserError as error:
            return str(error)

    def file(self, command):
        reply = self.say(f"{command} --reason a test")
        filed = re.search(r"Filed as \*request (\d+)", reply)
        assert filed, reply
        return int(filed[1])

    def approve(self, number, by="approver"):
        reply = self.say(f"approve {number}", by)
        assert "You approved" in reply, reply
        return number

    def launch(self, command):
        return self.approve(self.file(command))

    def run_due_turns(self):
        with self.context.store.reading() as tables:
            states = tables.requests.open_states()
            frozen = tables.operations.frozen_by("default")
        for number, _, _, state in states:
            began_with, due = self._due.get(number, (None, None))
            if began_with != (state, frozen, states[0][0]) or due <= self.lab.now():
                wait = timedelta(seconds=self.take_turn(number))
                self._due[number] = (state, frozen, states[0][0]), self.lab.now() + wait

    def take_turn(self, number):
        return take_turn(self.context, number)

    def until(self, condition):
        __tracebackhide__ = True
        deadline = self.lab.now() + PATIENCE
        while not (result := condition()):
            assert self.lab.now() < deadline, "\n".join(e.summary for e in self.events())
            self.run_due_turns()
            self.lab.pass_time()
        return result

    def wait_for(self, number, kind):
        """The words of the latest event of that kind, once there is one."""
        return self.until(lambda: [e for e in self.events(number) if e.kind == kind])[-1].summary

    def report(self, number):
        """The request's last message, once it has ended."""
        self.until(lambda: not self.progress(number).request.is_open)
        (ending,) = (entry for entry in self.events(number) if entry.kind in ENDINGS)
        return _read(notice_message(ending, self.progress(number)))

    def card(self, number):
        return _read(card_message(self.progress(number), None, self.lab.now()))

    def progress(self, number):
        with self.context.store.reading() as tables:
            return tables.requests.progress(number)

    def events(self, number=None):
        with self.context.store.reading() as tables:
            return list(tables.audit.find(AuditFilter(number)))


def _read(message):
    return str(Surface(blocks=message.blocks))
