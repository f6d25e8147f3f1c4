"""The form, through real Bolt."""

from tests.support.memory.lab import MemoryLab
from tests.support.rig import open_rig


def test_the_form_offers_the_tasks_of_the_dag_that_is_chosen(tmp_path):
    lab = MemoryLab(3)
    other = lab.dag("work('north') >> work('south')", name="other")
    dag = lab.dag("work('fetch') >> [work('sales.load'), work('stock'), work('mail')]")
    with open_rig(tmp_path) as rig:
        rig.in_memory, user = lab, rig.requester
        rig.start()
        user.say("/backfill")
        user.fill("DAG", other.id)
        user.modal("north")
        user.fill("Only these tasks", ["north"])
        user.fill("DAG", dag.id)
        user.modal("stock")

        user.submit({"From": "2026-01-01", "Only these tasks": ["sales"]})
        assert "Runs only `fetch` and `sales.load`" in str(user.wait_for("1 run: 1 new"))
