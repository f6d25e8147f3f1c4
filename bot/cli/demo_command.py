"""`backfill-bot demo`"""

import time
from contextlib import suppress
from pathlib import Path

import click

READY = """
Ready. Open {page}

  Airflow   {airflow}  (user admin, password {password})
  DAGs      {dags}
  Bot log   {log}
  Settings  {env_file}

Press Ctrl-C to stop. The data is kept for next time."""


@click.command()
@click.option(
    "--dir",
    "path",
    type=click.Path(file_okay=False, path_type=Path),
    default=".demo",
    show_default=True,
    help="Where the demo keeps its DAGs, policy and data.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8765,
    show_default=True,
    help="The page's port; 0 takes any free one.",
)
@click.option("--airflow", "version", metavar="VERSION", help="An older Airflow, such as 2.11.2.")
def demo(path: Path, port: int, version: str | None) -> None:
    """Try the bot on this machine, with a real Airflow and a stand-in for Slack."""
    # Imported here so that the other commands start quickly.
    from bot.demo.environment import DEFAULT_VERSION
    from bot.demo.launch import launch

    started = time.monotonic()

    def progress(step: str) -> None:
        click.echo(f"{time.monotonic() - started:4.0f} s  {step}")

    with (
        suppress(KeyboardInterrupt),
        launch(path, port, version or DEFAULT_VERSION, progress) as running,
    ):
        click.echo(
            READY.format(
                page=click.style(running.slack.url, bold=True),
                airflow=running.airflow.url,
                password=running.airflow.passwords["admin"],
                dags=running.folder.dags,
                log=running.bot.log,
                env_file=running.folder.env_file,
            )
        )
        try:
            running.watch()
        finally:
            click.echo("\nStopping the bot and Airflow")
