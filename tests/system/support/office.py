"""The real feed and the real notifier on one database and one folder, with ICE and the clock in memory."""

from datetime import UTC, datetime

from dfo_runner.feed import open_feed
from dfo_runner.settings import Settings
from dfo_runner.support import STREAM, migrate, open_notifier, open_store
from dfo_trade_engine.feed.domain.mapping.directory import Counterparty
from dfo_trade_engine.feed.polling import poll
from dfo_trade_engine.support.failure_list import Selection, snooze
from dfo_trade_engine.support.ports import MailError, MailRefusedError
from dfo_trade_engine.testing.builders import a_leg
from dfo_trade_engine.testing.clock import FakeClock
from dfo_trade_engine.testing.ice import InMemoryDirectory, InMemoryIce

MONDAY = datetime(2024, 6, 3, 9, tzinfo=UTC)
TYPO = {"instrument__notional": "1,5"}
MENDED = {"instrument__notional": "15"}
MATURED = {"instrument__expiryDate": "2024-04-01", "instrument__deliveryDate": "2024-04-03"}
HOSTILE = '=1+1;@A1 <script>alert(1)</script> [red]"&'


class Inbox(list):
    """The digests that were sent. `addresses` has the recipient of each that ever was."""

    def __init__(self):
        self.is_down, self.refused, self.addresses = False, set(), []

    def send(self, digest, address):
        if self.is_down:
            raise MailError("The mail server is down.")
        if address in self.refused:
            raise MailRefusedError(f"The mail server refused {address}.")
        self.addresses.append(address)
        self.append(digest)


class Office:
    def __init__(self, stack, variables, start=MONDAY):
        self.variables = {"DFO_ICE_TIMEZONE": "UTC", "DFO_NOTIFY_TO": "fx@example.com", **variables}
        self.settings = Settings(self.variables)
        self.clock = FakeClock(start)
        self.ice, self.directory, self.inbox = InMemoryIce(self.clock, UTC), InMemoryDirectory(), Inbox()
        migrate(self.settings)
        self.feed = stack.enter_context(
            open_feed(self.settings, ice=self.ice, directory=self.directory, clock=self.clock)
        )

    def book(self, leg_id, **changes):
        self.ice.put(a_leg(tradeLegId=leg_id, **changes))

    def add_client(self, name, id=None):
        self.directory.lines.append(Counterparty(name, id, "Client"))

    def poll(self, **later):
        self.clock.advance(**later or {"seconds": 1})
        return poll(self.feed)

    def notifier(self, mailer=None, stream=STREAM, **variables):
        return open_notifier(Settings(self.variables | variables), mailer=mailer, stream=stream, clock=self.clock)

    def notify(self, **later):
        """Return the digests that a newly started notifier sends after so long."""
        self.clock.advance(**later)
        self.inbox.clear()
        with self.notifier(self.inbox) as service:
            service.run(once=True)
        return list(self.inbox)

    def snooze(self, leg_id, days):
        with open_store(self.settings, writing=True) as books:
            snooze(books, Selection(ids=(str(leg_id),)), self.clock(), days=days, by="Support", why="Asked the desk")

    def read(self, query, *arguments):
        with open_store(self.settings) as books:
            return query(books, *arguments, self.clock())


def legs_in(digests):
    return [[case.failure.trade_leg_id for case in digest.cases] for digest in digests]
