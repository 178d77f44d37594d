"""The service at work, and the passing of time."""

from datetime import datetime
from zoneinfo import ZoneInfo

from pytest_bdd import parsers, when

from tests.system.treasury.pipeline import TOPICS


@when("the service reads the changes to BOS's tables")
def read_changes(pipeline):
    pipeline.catch_up(lambda topic: topic != TOPICS.bos_instruments)


@when("the service reads the changes to BOS's tables one at a time")
def read_changes_slowly(pipeline):
    while queues := pipeline.unread():
        pipeline.deliver(queues[:1], 1)


@when("the hedge is given its branch, which the service reads late")
def place_hedge(pipeline):
    pipeline.catch_up(lambda topic: topic not in (TOPICS.bos_instruments, TOPICS.broker_deal_entities))


@when("BOS reports")
def read_rows(pipeline):
    pipeline.bos.serialise()
    pipeline.catch_up(lambda topic: topic == TOPICS.bos_instruments)


@when("every message comes again")
def repeat_everything(pipeline):
    for message in list(pipeline.past):
        pipeline.publish(*message)
    pipeline.catch_up()


@when(parsers.re(r"(?P<hours>\d+) (?:hours pass|hour passes)"), converters={"hours": int})
def time_passes(pipeline, hours):
    pipeline.stream()
    pipeline.clock.advance(hours=hours)
    pipeline.catch_up()


@when(parsers.parse("it is {time} in London on {day}"))
def time_comes(pipeline, time, day):
    moment = datetime.fromisoformat(f"{day} {time}").replace(tzinfo=ZoneInfo("Europe/London"))
    time_passes(pipeline, (moment - pipeline.clock()).total_seconds() / 3600)
