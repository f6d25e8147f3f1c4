"""A DAG's tasks and the order among them."""

import re
from collections.abc import Iterable
from graphlib import TopologicalSorter

from bot.dags.model import Task

# These decide whether or when the work is done, and do none of it.
CONTROL = re.compile(r"short_?circuit|latestonly|branch|sensor|^(?:empty|dummy)operator", re.I)
TIDYING_RULES = ("all_done", "all_done_setup_success")
# The trigger rules under which a task is skipped if any task just before it is, or if all are.
SKIPPED_WITH_ANY = ("all_success", "none_skipped", "all_failed", "all_done_min_one_success")
SKIPPED_WITH_ALL = ("one_success", "one_done", "one_failed", "none_failed_min_one_success")


class TaskGraph:
    def __init__(self, tasks: Iterable[Task]) -> None:
        self.tasks = {task.id: task for task in tasks}
        self.parents: dict[str, set[str]] = {name: set() for name in self.tasks}
        for task in self.tasks.values():
            for child in task.downstream:
                self.parents.setdefault(child, set()).add(task.id)

    def children(self, name: str) -> list[Task]:
        downstream = self.tasks[name].downstream if name in self.tasks else ()
        return [self.tasks[child] for child in downstream if child in self.tasks]

    def does_work(self, name: str) -> bool:
        """False for gates, sensors and placeholders, and for tidying up after other tasks."""
        task = self.tasks.get(name, Task(name))
        tidies = task.trigger_rule in TIDYING_RULES and self.parents[name]
        return not (tidies or CONTROL.search(task.operator))

    def skipped_with(self, skipped: Iterable[str]) -> set[str]:
        """These tasks, and those that their trigger rules then skip."""
        found = set(skipped)
        for name in TopologicalSorter(self.parents).static_order():
            parents, rule = self.parents[name], self.tasks.get(name, Task(name)).trigger_rule
            if parents & found and (
                rule in SKIPPED_WITH_ANY or (rule in SKIPPED_WITH_ALL and parents <= found)
            ):
                found.add(name)
        return found
