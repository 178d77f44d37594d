"""What every consumer's `/metrics` holds."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from attrs import asdict
lazy from sqlalchemy import Engine

from dfo_runner.monitoring.health import Health
from dfo_runner.monitoring.monitor import Reading, open_monitor, reading
from dfo_runner.monitoring.stored import watch_database
from dfo_runner.settings import Settings
from dfo_trade_engine.consuming import Consumer


@contextmanager
def watch_consumer(
    settings: Settings,
    engine: Engine,
    stream: str,
    consumer: Consumer[Any, Any],
    gauges: Callable[[], Iterable[Reading]],
) -> Iterator[Health]:
    def messages() -> Iterator[Reading]:
        for outcome, number in asdict(consumer.tally).items():
            yield reading("dfo_consumer_messages_total", "What became of them.", number, stream=stream, outcome=outcome)

    with open_monitor(settings, stream) as monitor:
        watch_database(monitor, settings, engine)
        monitor.add("messages", messages)
        monitor.add("own", gauges)
        yield monitor.health
