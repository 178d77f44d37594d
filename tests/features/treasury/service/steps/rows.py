"""The rows in which BOS reports its instruments."""

import json

from pytest_bdd import parsers, when

from dfo_sandbox.bos import SERIALISED
from tests.features.tables import one_of, rows_of
from tests.system.treasury.pipeline import TOPICS

MALFORMED = {
    "a row of an unknown type": ("swaption", []),
    "a row that holds no list": ("fxDeal", {"action": "create"}),
    "an instrument with no id": ("fxDeal", [{"action": "create"}]),
    "an instrument with a list of legs": ("fxDeal", [{"action": "create", "id": "N", "legs": [1]}]),
}


def _add_row(pipeline, number, type_, contents):
    row = {"instrument_type": type_, "instruments": json.dumps(contents), "read_at": pipeline.bos.clock()}
    pipeline.bos.insert(SERIALISED, id=str(number), **row)
    pipeline.catch_up()


def _instrument(story, action, record, need):
    deal = story.id_of(need) if need else None
    return {"action": action, "id": story.id_of(record), "dealSet": story.deal_set, "deal": deal}


@when(parsers.parse("BOS's row {number:d} holds:"))
def row_of_many(story, pipeline, number, datatable):
    contents = [_instrument(story, row["action"], row["record"], row.get("depends on")) for row in rows_of(datatable)]
    _add_row(pipeline, number, "fxDeal", contents)


@when(
    parsers.re(
        r"BOS's row (?P<number>\d+) (?P<action>create|update|delete)s (?P<record>deal \w)"
        r"(?:, which depends on (?P<need>deal \w))?"
    )
)
def row_of_one(story, pipeline, number, action, record, need):
    _add_row(pipeline, number, "fxDeal", [_instrument(story, action, record, need)])


@when(parsers.re(f"BOS sends {one_of('message', MALFORMED)}"))
def malformed_row(pipeline, message):
    _add_row(pipeline, 1, *MALFORMED[message])


@when("BOS sends a message that cannot be read")
def unreadable_message(pipeline):
    pipeline.publish(TOPICS.bos_instruments, "1", b"\xff")
