"""A morning at a sandbox desk, and what the feed makes of it."""

from datetime import timedelta

from attrs import define
from sqlalchemy import Engine

from dfo_demo import support
from dfo_demo.environment import DemoEnvironment, require_no_real_use
from dfo_demo.narrator import Narrator
from dfo_postgres.errors import describe as describe_database
from dfo_runner.cli.output import say
from dfo_runner.feed import migrate, open_feed
from dfo_runner.wiring import open_engine, system_clock
from dfo_sandbox.ice import Book, Counterparty, Desk, IceServer, differences, expect, generate_book
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.feed.feed import Feed, Report
from dfo_trade_engine.feed.polling import poll
from dfo_trade_engine.feed.sync.turn import leased
from dfo_trade_engine.feed.wording import describe, summary
from dfo_trade_engine.operations.progress import Progress
from dfo_trade_engine.testing.clock import FakeClock
from dfo_trade_engine.wording import count

_LEGS, _SEED, _ZONE = 500, 1, "Europe/London"
_EVENTS_SHOWN = 4
_POLLS_TO_A_DELETION = 8
_NEW_CLIENT = "Larkspur Textiles Ltd"
_UNCHECKED_CLIENT = "Ashgrove Marine Ltd"


def play(environment: DemoEnvironment) -> None:
    # The demo's hour or so passes in seconds, and is over before the real present.
    clock = FakeClock(system_clock().replace(minute=0, second=0, microsecond=0) - timedelta(hours=2))
    book = generate_book(_LEGS, seed=_SEED, zone=_ZONE, clock=clock)
    with IceServer(book) as ice:
        settings = environment.settings(
            {
                **ice.variables,
                **support.VARIABLES,
                "DFO_TOPICS_ICE_TRADE_UPDATES": environment.topic(Topics().ice_trade_updates),
                "DFO_TOPICS_ICE_TRADE_FAILURES": environment.topic(Topics().ice_trade_failures),
            }
        )
        with open_engine(settings) as engine, open_feed(settings, engine=engine, clock=clock) as feed:
            migrate(settings, engine=engine)
            _forget_earlier_demo(feed, engine)
            support.prepare(environment, settings, engine)
            narrator = Narrator(
                "A sandbox stands in for ICE, over HTTP. Its trades are invented, and its clock runs fast."
            )
            _tell_story(_Morning(narrator, feed, clock), book)
            _compare(narrator, feed, book)
            say()
            say(f"Updates:   {environment.whereabouts(feed.topics[0])}")
            say(f"Failures:  {environment.whereabouts(feed.topics[1])}")
            say(f"State:     {describe_database(engine).removeprefix('The database ')}")
            support.leave_pages(environment, settings, engine, clock)


def _tell_story(morning: _Morning, book: Book) -> None:
    desk = Desk(book, seed=_SEED)
    morning.scene("The first poll", f"ICE holds {_LEGS} legs, booked since 2022.")

    package = desk.book_package("Dynamic forward")
    first, second, *_, last = package.leg_ids
    morning.scene("A new package", package.sentence)
    morning.scene("An amendment", desk.amend(first).sentence)
    morning.scene("A slip of the hand", desk.mistype(second, kind="amount-invalid").sentence)
    morning.scene("The fix", desk.fix(second).sentence)
    morning.scene("An idle poll", "Nothing happens. Recent legs are read again, and none is sent twice.")

    morning.narrator.announce("A deletion", f"{desk.delete(last).sentence} ICE tells nobody, so it takes two sweeps.")
    for _ in range(_POLLS_TO_A_DELETION):
        if morning.poll(only_news=True).deleted:
            break

    book.add_counterparty(Counterparty(name=_NEW_CLIENT, external_id=None, type="Client"))
    client_leg = desk.book_package("Forward").leg_ids[0]
    book.edit(client_leg, {"counterparty": _NEW_CLIENT})
    morning.scene("A client with no Ebury id", f"Booked a forward for {_NEW_CLIENT}, who is new.")
    morning.clock.advance(morning.feed.settings.overlap)
    morning.scene("A fix in the directory", f"{desk.change_client_id(_NEW_CLIENT).sentence} No leg is edited.")

    for kind in ("trade-code-missing", "amount-invalid", "date-order"):
        desk.mistype(kind=kind)
    desk.copy(first)
    book.add_counterparty(Counterparty(name=_UNCHECKED_CLIENT, external_id="TBC", type="Client"))
    for leg_id in desk.book_package("Dynamic forward").leg_ids[:4]:
        book.edit(leg_id, {"counterparty": _UNCHECKED_CLIENT})
    morning.scene("A careless afternoon", "Three typos, a pasted leg, and a client whose id is 'TBC'.")
    morning.scene("Nobody notices", "The grace period passes with no fix, so support is sent a digest.")


@define
class _Morning:
    narrator: Narrator
    feed: Feed
    clock: FakeClock

    def scene(self, title: str, happening: str) -> None:
        self.narrator.announce(title, happening)
        self.poll()

    def poll(self, *, only_news: bool = False) -> Report:
        """Poll, and tell what arrived at the destination."""
        publisher, topics = self.feed.publisher, self.feed.topics
        ends = [publisher.end(topic) for topic in topics]
        moment = self.clock.advance(self.feed.settings.interval)
        report = poll(self.feed)
        if report.delivered or report.missed or not only_news:
            say(f"   Poll at {moment:%H:%M} UTC. {summary(report)}", fg="cyan")
        events: list[IceTradeUpdate | IceTradeFailure] = [
            *(decode(value, IceTradeUpdate) for value in publisher.read(topics[0], ends[0])),
            *(decode(value, IceTradeFailure) for value in publisher.read(topics[1], ends[1])),
        ]
        for event in events[:_EVENTS_SHOWN]:
            say(f"     {describe(event)}", fg="green" if event.status in ("active", "resolved") else "yellow")
        if events[_EVENTS_SHOWN:]:
            say(f"     and {len(events) - _EVENTS_SHOWN:,} more", dim=True)
        return report


def _forget_earlier_demo(feed: Feed, engine: Engine) -> None:
    with leased(feed) as relay:
        # Again, now that no poller can begin to use the database behind our back.
        require_no_real_use(engine)
        with feed.repo.transaction(relay.lease) as state:
            state.forget_legs()
            state.outbox.clear()
            state.outbox.bind({})
            state.bookmarks.save_progress(Progress())
            state.bookmarks.save_directory(b"")
            for alert in state.alerts.all():
                state.alerts.close(alert.kind, alert.subject)


def _compare(narrator: Narrator, feed: Feed, book: Book) -> None:
    updates, failures = (list(feed.publisher.read(topic, {})) for topic in feed.topics)
    events, legs = count(len(updates) + len(failures), "event"), count(len(book), "leg")
    narrator.conclude(
        differences(expect(book), updates, failures),
        well=f"Compared {events} with the sandbox's book of {legs}: no differences.",
        badly="The output does not match the sandbox's book",
    )
