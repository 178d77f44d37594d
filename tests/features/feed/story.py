"""Translates between the scenarios' words and ICE's or the events' names."""

from functools import reduce

from tests.unit.feed.world import World

LEG = r"(?P<leg>EBFX\d{11}|the leg|the original|the copy|it)"
VALUE = r'"(?P<value>[^"]*)"'
NAME = r'"(?P<name>[^"]*)"'

IN_ICE = {
    "trade code": "tradeCode",
    "leg code": "tradeLegCode",
    "counterparty": "counterparty",
    "portfolio": "bookName",
    "notional": "instrument__notional",
    "strike": "instrument__strike",
    "currency": "instrument__notionalCurrency",
    "expiry date": "instrument__expiryDate",
    "delivery date": "instrument__deliveryDate",
    "creation time": "creationTime",
    "last update time": "lastUpdateTime",
}
FIELD = f"(?P<field>{'|'.join(IN_ICE)})"


class Story(World):
    """A leg is called by the Ebury id that it was booked with, or is "the leg" that the scenario is about."""

    def __init__(self):
        super().__init__()
        self.cast = {}
        self.removed = {}

    def leg(self, words):
        return self.cast[words] if words in self.cast else int(words.removeprefix("EBFX"))

    def introduce(self, leg_id, **changes):
        self.clock.advance(seconds=1)
        self.cast |= dict.fromkeys(("the leg", "the original", "it"), self.book(leg_id, **changes))

    def remove(self, leg_id):
        self.removed[leg_id] = self.ice.legs[leg_id]
        self.ice.delete(leg_id)

    def bring_back(self, leg_id):
        self.ice.put(self.removed.pop(leg_id), stamp=False)


def assert_table(datatable, events, paths):
    """The events must be exactly the table's rows, in order. A blank cell is a null or absent value."""
    headings, *rows = datatable
    found = [[_cell(event, paths[heading]) for heading in headings] for event in events]
    assert found == rows, f"{headings}: expected {rows}, found {found}"


def _cell(event, path):
    value = reduce(lambda node, key: (node or {}).get(key), path.split("."), event)
    return "" if value is None else str(value)
