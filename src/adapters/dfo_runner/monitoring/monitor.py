"""`/metrics`, `/livez` and `/readyz` of one process."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from typing import Literal, NamedTuple

lazy from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
lazy from prometheus_client.metrics_core import Metric

from dfo_runner.monitoring.health import Health
from dfo_runner.monitoring.settings import MonitorSettings
from dfo_runner.settings import Settings
from dfo_trade_engine.errors import DfoError
lazy from dfo_runner.monitoring.server import serving

logger = logging.getLogger(__name__)


class Reading(NamedTuple):
    """One value of a metric. A name that ends in `_total` is a counter, and any other a gauge."""

    name: str
    help: str
    value: float
    labels: tuple[tuple[str, str], ...] = ()


def reading(name: str, help: str, value: float, /, **labels: str) -> Reading:
    return Reading(name, help, value, tuple(labels.items()))


class Monitor:
    def __init__(self, command: str, health: Health) -> None:
        self.health = health
        self.url = ""
        self._command = command
        self._sources: dict[str, Callable[[], Iterable[Reading]]] = {}

    def add(self, name: str, source: Callable[[], Iterable[Reading]]) -> None:
        """Have each scrape call `source`, on a thread of its own. A failure shows in `dfo_source_up`."""
        self._sources[name] = source

    def collect(self) -> Iterable[Metric]:
        families: dict[str, Metric] = {}
        for name, help_, value, labels in self._readings():
            kind: Literal["counter", "gauge"] = "counter" if name.endswith("_total") else "gauge"
            family = families.setdefault(name, Metric(name.removesuffix("_total"), help_, kind))
            family.add_sample(name, dict(labels), value)
        return families.values()

    def _readings(self) -> Iterator[Reading]:
        health, own = self.health, partial(reading, command=self._command)
        yield own("dfo_alive", "0 if the loop is stuck.", not health.why_not_alive())
        yield own("dfo_ready", "1 if the last work succeeded, or the process stands by.", not health.why_not_ready())
        yield own("dfo_standing_by", "1 while another process holds the lease.", health.standing_by)
        for error, number in dict(health.errors).items():
            yield own("dfo_errors_total", "Turns of the loop that failed.", number, error=error)
        for name, source in dict(self._sources).items():
            try:
                readings = list(source())
            except Exception as error:  # noqa: BLE001 - one bad source must not hide the others
                cause = error if isinstance(error, DfoError) else type(error).__name__
                logger.warning("The %s metrics cannot be read. %s", name, cause)
                readings = None
            yield own("dfo_source_up", "1 if these metrics could be read.", readings is not None, source=name)
            yield from readings or ()


@contextmanager
def open_monitor(settings: Settings, command: str, *, health: Health | None = None) -> Iterator[Monitor]:
    """Serve the endpoints through the block."""
    section = settings.section(MonitorSettings)
    monitor = Monitor(command, health or Health(section.stall_seconds))
    registry = CollectorRegistry(auto_describe=False)
    registry.register(monitor)
    ProcessCollector(registry=registry)
    pages = {
        "/metrics": lambda: (HTTPStatus.OK, generate_latest(registry)),
        "/livez": lambda: _verdict(monitor.health.why_not_alive()),
        "/readyz": lambda: _verdict(monitor.health.why_not_ready()),
    }
    with serving(section, pages) as monitor.url:
        logger.info("Metrics are at %s/metrics.", monitor.url, extra={"url": monitor.url})
        yield monitor


def _verdict(trouble: str | None) -> tuple[HTTPStatus, bytes]:
    return HTTPStatus.SERVICE_UNAVAILABLE if trouble else HTTPStatus.OK, f"{trouble or 'ok'}\n".encode()
