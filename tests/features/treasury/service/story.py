"""Translates between the scenarios' words and the names of Quantum's records."""

from datetime import date

FIRST_DAY = date(2024, 3, 4)
OPTION = "EBFX60418337001"
UNKNOWN_CLIENT = "EBPCLI99999"
RECORD = r"(?P<record>deal [A-Z]|the (?:spot deal|hedge|option))"
KINDS = {
    "spot deals": "fxDeal/spot",
    "broker deals": "fxDeal/brokerDeal",
    "FX settlements": "fxDeal/fxSettlement",
    "NDF settlements": "fxDeal/ndfSettlement",
    "fee aggregates": "aggregate/fee",
    "the end-of-day reconciliation": "endOfDayRecon",
    "the spot book": "dealSetSpotBook",
}


class Story:
    """Begins once Quantum has been sent a client and a deal set."""

    def __init__(self, pipeline):
        self.pipeline = pipeline
        self.client, self.deal_set = pipeline.bos.add_client(), pipeline.bos.add_deal_set()
        pipeline.bos.serialise()
        pipeline.catch_up()
        self._sent_before = len(pipeline.output())
        self.cast = {"the option": OPTION, "the option's package": OPTION[:12]}
        """The id of each record that the scenario calls by a phrase."""

    def id_of(self, words):
        return words.removeprefix("deal ") if words.startswith("deal ") else self.cast[words]

    def name_of(self, words):
        return f"fxDeal:{self.id_of(words)}"

    def words_for(self, id_):
        return next((words for words, each in self.cast.items() if each == id_), f"deal {id_}")

    def book(self, words, table, **columns):
        self.cast[words] = self.pipeline.bos.book(table, self.client, self.deal_set, **columns)

    def amend(self, words, **columns):
        self.pipeline.bos.amend(self.cast[words], **columns)

    def sent(self):
        return self.pipeline.instruments()[self._sent_before :]

    def dead_letters(self):
        with self.pipeline.service.repo.reading() as state:
            return state.held.page(0, 10, "dead")
