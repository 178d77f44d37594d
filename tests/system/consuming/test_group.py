import signal
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from kafka import KafkaAdminClient
from sqlalchemy import text

from dfo_kafka.cluster import create_topics
from dfo_kafka.publisher import KafkaPublisher
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.testing.contracts.publisher import deliver
from tests.system.commands import PATIENCE_SECONDS, Dfo, kafka_variables

WORKER = Path(__file__).with_name("worker.py")
KEYS = 40


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_each_event_takes_effect_once_though_one_of_three_is_killed_during_a_rebalance(
    tmp_path, url, engine, kafka_servers, topic_prefix
):
    settings = KafkaSettings(bootstrap_servers=kafka_servers, transactional_id_prefix=topic_prefix, partitions=6)
    inputs, outputs = create_topics(settings, [f"{topic_prefix}in", f"{topic_prefix}out"])
    variables = {"DFO_DATABASE_URL": url, "DFO_KAFKA_OPTIONS": '{"session_timeout_ms": 6000}'}
    python = Dfo(tmp_path, kafka_variables(kafka_servers, topic_prefix) | variables, Path(sys.executable))
    sent = []

    def sql(statement):
        with engine.begin() as connection:
            result = connection.execute(text(statement))
            return result.scalars().all() if result.returns_rows else None

    def until(condition, *, publishing=True):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline
            if publishing:
                numbers = range(len(sent), len(sent) + KEYS)
                deliver(publisher, [Message(inputs, str(number % KEYS), b"%d" % number) for number in numbers])
                sent.extend(numbers)
            time.sleep(0.1)

    def group_is(state, members):
        [group] = admin.describe_groups([f"{topic_prefix}g"]).values()
        return (group["group_state"], len(group["members"])) == (state, members)

    def has_worked(worker):
        return sql(f"SELECT 1 FROM effects WHERE pid = {worker.process.pid} LIMIT 1")

    sql("CREATE TABLE effects (id serial, number int, pid int); CREATE TABLE stalls (pid int)")
    with ExitStack() as stack:
        publisher = stack.enter_context(closing(KafkaPublisher(settings)))
        admin = stack.enter_context(KafkaAdminClient(bootstrap_servers=kafka_servers))
        first, victim = (stack.enter_context(python.start(WORKER)) for _ in range(2))
        until(lambda: has_worked(first) and has_worked(victim) and group_is("Stable", 2))

        # With its writes uncommitted, the victim keeps open the rebalance that the third begins.
        sql(f"INSERT INTO stalls VALUES ({victim.process.pid})")
        until(lambda: "Stalled." in victim.stdout.read_text())
        third = stack.enter_context(python.start(WORKER))
        until(lambda: group_is("PreparingRebalance", 3))
        assert victim.finish(signal.SIGKILL).status == -signal.SIGKILL

        until(lambda: has_worked(third))
        until(lambda: len(sql("SELECT id FROM effects")) >= len(sent), publishing=False)
        until(lambda: not sql("SELECT 1 FROM dfo_outbox LIMIT 1"), publishing=False)
        assert [worker.finish(signal.SIGTERM).status for worker in (first, third)] == [0, 0]
        assert set(map(int, publisher.read(outputs, {}))) == set(sent)

    effects = sql(f"SELECT number FROM effects ORDER BY number % {KEYS}, id")
    assert effects == sorted(sent, key=lambda number: number % KEYS)
    assert not sql("SELECT 1 FROM dfo_held")
