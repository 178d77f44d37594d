"""Logs, on standard error: plain lines on a terminal and JSON anywhere else."""

import logging
import sys

from pythonjsonlogger.json import JsonFormatter

from dfo_runner.cli.output import printable


def start_logging(*, verbose: bool) -> None:
    handler = _TerminalHandler() if sys.stderr.isatty() else _json_handler()
    # Libraries log payloads, URLs and logins. What goes wrong in them reaches us as an error, which we word safely.
    handler.addFilter(lambda record: record.name.startswith("dfo_"))
    logging.basicConfig(level=logging.DEBUG if verbose else logging.INFO, handlers=[handler], force=True)


def _json_handler() -> logging.Handler:
    handler = logging.StreamHandler()
    names = {"levelname": "level", "name": "logger"}
    handler.setFormatter(JsonFormatter(["levelname", "message", "name"], rename_fields=names, timestamp="time"))
    return handler


class _TerminalHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        # Looked up each time, since a progress bar replaces the stream to keep lines above itself.
        print(prefix + printable(record.getMessage()), file=sys.stderr)
