import pytest

from tests.support.rig import open_rig


@pytest.fixture(scope="session")
def lab(real_lab):
    return real_lab


@pytest.fixture
def rig(lab, tmp_path):
    """The bot is not started yet."""
    with open_rig(tmp_path, lab) as rig:
        yield rig
    # A task that is still held would keep one of Airflow's few workers from the next test.
    for orders in lab.airflow.dags.glob("*.json"):
        orders.unlink()


@pytest.fixture
def bot(rig):
    return rig.start()
