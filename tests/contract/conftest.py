"""These tests run on the Airflow in memory, as 2 and as 3, and with `--airflow` on a real one."""

import pytest

from tests.support.memory.lab import MemoryLab
from tests.support.team import Team


def pytest_generate_tests(metafunc):
    version = metafunc.config.getoption("airflow")
    metafunc.parametrize("lab", [version] if version else [2, 3], indirect=True)


@pytest.fixture
def lab(request):
    if isinstance(request.param, int):
        yield MemoryLab(request.param)
        return
    yield (lab := request.getfixturevalue("real_lab"))
    # A task that is still held would keep one of Airflow's few workers from the next test.
    for orders in lab.airflow.dags.glob("*.json"):
        orders.unlink()


@pytest.fixture
def team(lab, tmp_path):
    with Team(lab, tmp_path / "bot.db") as team:
        yield team
