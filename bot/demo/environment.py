"""One cached virtual environment for each version of Airflow."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import uv
from filelock import FileLock

from bot.demo.processes import Child, interruptible
from bot.errors import UserError

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Release:
    newest_python: tuple[int, int]
    # Airflow leaves most of its dependencies unbounded, and later ones break it. Resolving them
    # as of a day when it worked does the job of a constraints file.
    resolve_as_of: str


RELEASES = {
    "2.9.3": Release((3, 12), "2024-07-20"),
    "2.10.5": Release((3, 12), "2025-02-15"),
    "2.11.2": Release((3, 12), "2026-12-30"),
    "3.0.6": Release((3, 12), "2025-09-01"),
    "3.1.8": Release((3, 13), "2026-03-15"),
    "3.2.2": Release((3, 14), "2026-06-05"),
    "3.3.2": Release((3, 14), "2026-12-30"),
}
DEFAULT_VERSION = "3.3.2"


def quiet(message: str) -> None:
    """Report no progress."""


def check_version(version: str) -> None:
    if version not in RELEASES:
        raise UserError(f"The demo has no Airflow {version}. Choose from {', '.join(RELEASES)}.")


def airflow_environment(version: str, progress: Progress = quiet) -> Path:
    """Return a virtual environment that has this Airflow, building it the first time."""
    check_version(version)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "backfill-bot"
    cache.mkdir(parents=True, exist_ok=True)
    venv = cache / f"airflow-{version}"
    if not _is_complete(venv):
        progress(f"Installing Airflow {version} into {venv} (first time only)")
        with interruptible(), FileLock(f"{venv}.lock"):
            if not _is_complete(venv):
                _build(venv, version)
    return venv


def _is_complete(venv: Path) -> bool:
    # The interpreter is a link, which dangles once that Python is uninstalled.
    return (venv / "complete").exists() and (venv / "bin/python").exists()


def _build(venv: Path, version: str) -> None:
    release = RELEASES[version]
    if sys.version_info[:2] <= release.newest_python:
        python = sys.executable
    else:
        major, minor = release.newest_python
        python = f">=3.11,<{major}.{minor + 1}"
    log = Path(f"{venv}.log")
    log.unlink(missing_ok=True)
    shutil.rmtree(venv, ignore_errors=True)
    install = [
        *("pip", "install", f"apache-airflow=={version}", "--compile-bytecode"),
        *("--python", str(venv), "--exclude-newer", release.resolve_as_of),
    ]
    for arguments in (["venv", "--no-project", "--python", python, str(venv)], install):
        Child(f"Installing Airflow {version}", [uv.find_uv_bin(), *arguments], log).finish()
    (venv / "complete").touch()
