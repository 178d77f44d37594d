"""What surrounds every command: logs, signals, settings and the exit status."""

import logging
import signal
import sys
import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper, wraps
from typing import Any

import click

from dfo_runner.cli.logs import start_logging
from dfo_runner.cli.options import common_options, common_value, json_option
from dfo_runner.cli.output import Result
from dfo_runner.settings import Settings
from dfo_trade_engine.errors import DfoError, SettingsError

logger = logging.getLogger(__name__)


class Session:
    @cached_property
    def settings(self) -> Settings:
        return Settings(file=common_value("config"))

    @cached_property
    def stop(self) -> threading.Event:
        """Set by SIGTERM and SIGINT. Until a command asks for it, they end the process at once."""
        stop = threading.Event()

        def ask_to_stop(number: int, _: object) -> None:
            if number == signal.SIGINT:
                signal.signal(signal.SIGINT, signal.SIG_DFL)
            # The interrupted code may hold the event's lock, so setting it from here could deadlock.
            threading.Thread(target=stop.set).start()

        signal.signal(signal.SIGTERM, ask_to_stop)
        signal.signal(signal.SIGINT, ask_to_stop)
        return stop


def command(function: Callable[..., None]) -> click.Command:
    """Make a click command of a function that takes a `Session` and then its options."""

    def invoke(**options: Any) -> None:
        start_logging(verbose=bool(common_value("verbose")))
        try:
            function(Session(), **options)
        except DfoError as error:
            logger.error("%s", error, extra={"error": type(error).__name__})
            sys.exit(2 if isinstance(error, SettingsError) else 1)

    return common_options(click.command(update_wrapper(invoke, function)))


def reporting(function: Callable[..., Result]) -> click.Command:
    """Like `command`, for a function that returns what to print. It gains `--json`."""

    @wraps(function)
    def report(session: Session, as_json: bool, **options: Any) -> None:
        result = function(session, **options)
        result.show(as_json=as_json)
        if result.status:
            sys.exit(result.status)

    return command(json_option(report))
