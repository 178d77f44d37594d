"""What consumers find on the topic. To "receive" is to read what has arrived since they last looked."""

from pytest_bdd import parsers, then

from tests.features.feed.story import VALUE, assert_table

IN_UPDATE = {
    "leg": "id",
    "version": "version",
    "idempotency key": "idempotencyKey",
    "status": "status",
    "replaced by": "replacedBy",
    "last update time": "lastUpdateTime",
    "client": "ebury.client.id",
    "liquidity provider": "ebury.liquidityProvider.name",
    "trade code": "ebury.tradeCode",
    "entity": "ebury.portfolio.entity",
    "purpose": "ebury.portfolio.purpose",
    "ICE leg": "ice.tradeLegId",
    "booked as": "ice.tradeLegId",
    "portfolio": "ice.bookName",
    "notional": "ice.instrument.notional",
    "strike": "ice.instrument.strike",
    "currency": "ice.instrument.notionalCurrency",
}


@then("consumers receive:")
def receive(story, datatable):
    table = [[str(story.cast.get(cell, cell)) for cell in row] for row in datatable]
    assert_table(table, story.new_updates(), IN_UPDATE)


@then("consumers hold:")
def hold(story, datatable):
    assert_table(datatable, story.latest.values(), IN_UPDATE)


@then(parsers.re(f"consumers see the (?P<field>[a-z ]+) {VALUE}"))
def see(story, field, value):
    receive(story, [[field], [value]])


@then("consumers receive nothing")
def receive_nothing(story):
    receive(story, [["leg", "version", "status"]])


@then(parsers.parse('consumers receive {count:d} legs of the client "{client}"'))
def receive_of_client(story, count, client):
    receive(story, [["status", "client"], *[["active", client]] * count])


@then(parsers.parse("consumers receive {count:d} deleted legs"))
def receive_deletions(story, count):
    receive(story, [["status"], *[["deleted"]] * count])


@then("the two events are identical")
def identical(story):
    first, second = story.publisher.messages(story.settings.topics.ice_trade_updates)
    assert first == second


@then("the event holds neither ICE's counterparty name nor its portfolio number")
def shielded(story):
    [value] = story.values()
    assert story.ice.legs[story.leg("the leg")]["counterparty"].encode() not in value
    assert b"bookId" not in value
