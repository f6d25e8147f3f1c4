"""What the demo does before Airflow starts. The rest is in tests/e2e."""

import sys

import psutil
import pytest

from bot.demo import ports
from bot.demo.environment import quiet
from bot.demo.folder import Folder
from bot.demo.launch import launch
from bot.demo.processes import Child, end_leftovers, stop
from bot.errors import UserError

SLEEP = [sys.executable, "-c", "import time; time.sleep(60)"]


def refusal(path, port=0, version="3.3.2"):
    with pytest.raises(UserError) as error, launch(path, port, version, quiet):
        pass
    return str(error.value)


def test_a_taken_port_is_named(tmp_path):
    with ports.listen(0, "a test") as taken:
        port = taken.getsockname()[1]
        assert f"Port {port}" in refusal(tmp_path, port)


def test_an_unknown_version_is_refused_before_anything_is_written(tmp_path):
    assert "Choose from 2.9.3" in refusal(tmp_path, version="1.10")
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot write to" in refusal(tmp_path / "file/demo")


def test_a_second_demo_leaves_the_first_alone(tmp_path):
    first = Folder(tmp_path)
    with first.claimed():
        first.write_env({"BACKFILL_BOT_DB": "/my demo/bot.db"})
        assert "already running" in refusal(tmp_path)
        assert first.env_file.read_text() == "BACKFILL_BOT_DB='/my demo/bot.db'\n"
    assert not first.env_file.exists()


def test_samples_do_not_overwrite_edits(tmp_path):
    folder = Folder(tmp_path)
    edited = [folder.dags / "sales_etl.py", folder.policy]
    with folder.claimed():
        for file in edited:
            assert "sales_etl" in file.read_text()
            file.write_text("# mine")
    with folder.claimed():
        assert [file.read_text() for file in edited] == ["# mine", "# mine"]


def test_airflow_keeps_its_port_while_that_is_free(tmp_path):
    folder = Folder(tmp_path)
    port = folder.airflow_port()
    assert folder.airflow_port() == port
    with ports.listen(port, "a test"):
        assert folder.airflow_port() != port


def test_a_child_that_fails_is_quoted(tmp_path):
    child = Child("The bot", [sys.executable, "-c", "exit('Bad policy')"], tmp_path / "bot.log")
    with pytest.raises(UserError, match=r"(?s)exit code 1.*Bad policy"):
        child.finish()


def test_leftovers_are_ended_but_not_a_stranger_with_the_same_id(tmp_path):
    leftover, stranger = (Child(name, SLEEP, tmp_path / f"{name}.log") for name in "ab")
    stranger.note.write_text(f"{stranger.process.pid} 1.0")
    try:
        end_leftovers(tmp_path)
        assert not psutil.pid_exists(leftover.process.pid)
        assert psutil.Process(stranger.process.pid).status() != psutil.STATUS_ZOMBIE
    finally:
        stop([leftover, stranger])
