"""Shows how far long work has come: a bar on a terminal, and a log line now and then anywhere else."""

import logging
import sys
import time
from datetime import datetime

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 5


class Meter:
    """Shows nothing until it is first told something. Closing clears it for the next piece of work."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._job: str | None = None
        self._logged_at = 0.0

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = self._job = None

    def update(self, job: str, done: int, total: int | None = None, reached: datetime | None = None) -> None:
        position = f"{done:,} done" + (f", up to {reached:%Y-%m-%d %H:%M} UTC" if reached else "")
        if sys.stderr.isatty():
            self._draw(job, done, total, position)
        elif job != self._job or time.monotonic() - self._logged_at >= _SECONDS_BETWEEN_LINES:
            logger.info("%s: %s.", job, position, extra={"job": job, "done": done, "total": total})
            self._logged_at = time.monotonic()
        self._job = job

    def _draw(self, job: str, done: int, total: int | None, position: str) -> None:
        bar = self._bar = self._bar or _started_bar()
        if job != self._job:
            for finished in bar.task_ids:
                bar.remove_task(finished)
            bar.add_task(job, total=None, position=position)
        bar.update(bar.task_ids[0], completed=done, total=total, position=position)


def _started_bar() -> Progress:
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[position]}", markup=False),
        TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    )
    bar.start()
    return bar
