"""A morning at a sandbox desk, and what the feed makes of it."""

from datetime import timedelta

from attrs import define
from sqlalchemy import Engine

from dfo_postgres.errors import describe as describe_database
from dfo_runner.cli.output import say
from dfo_runner.cli.sandbox import sandbox_variables
from dfo_runner.cli.stage import Stage, require_no_real_use
from dfo_runner.feed.wiring import migrate, open_feed
from dfo_runner.feed.wording import describe, summary
from dfo_runner.support import demo as support
from dfo_runner.wiring import open_engine, system_clock
from dfo_sandbox.ice import Book, Counterparty, Desk, IceServer, differences, expect, generate_book
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.feed.feed import Feed, Report
from dfo_trade_engine.feed.polling import poll
from dfo_trade_engine.feed.sync.turn import leased
from dfo_trade_engine.operations.progress import Progress
from dfo_trade_engine.testing.clock import FakeClock
from dfo_trade_engine.wording import count

_LEGS, _SEED, _ZONE = 500, 1, "Europe/London"
_EVENTS_SHOWN = 4
_POLLS_TO_A_DELETION = 8
_NEW_CLIENT = "Larkspur Textiles Ltd"
_UNCHECKED_CLIENT = "Ashgrove Marine Ltd"


def play(stage: Stage) -> None:
    # The demo's hour or so passes in seconds, and is over before the real present.
    clock = FakeClock(system_clock().replace(minute=0, second=0, microsecond=0) - timedelta(hours=2))
    book = generate_book(_LEGS, seed=_SEED, zone=_ZONE, clock=clock)
    with IceServer(book) as ice:
        settings = stage.settings(
            {
                **sandbox_variables(ice),
                **support.VARIABLES,
                "DFO_TOPICS_ICE_TRADE_UPDATES": stage.topic(Topics().ice_trade_updates),
                "DFO_TOPICS_ICE_TRADE_FAILURES": stage.topic(Topics().ice_trade_failures),
            }
        )
        with open_engine(settings) as engine, open_feed(settings, engine=engine, clock=clock) as feed:
            migrate(settings, engine=engine)
            _forget_earlier_demo(feed, engine)
            support.prepare(stage, settings, engine)
            say("A sandbox stands in for ICE, over HTTP. Its trades are invented, and its clock runs fast.")
            _tell_story(_Narrator(feed, clock), book)
            _compare(feed, book)
            say()
            say(f"Updates:   {stage.whereabouts(feed.topics[0])}")
            say(f"Failures:  {stage.whereabouts(feed.topics[1])}")
            say(f"State:     {describe_database(engine).removeprefix('The database ')}")
            support.leave_pages(stage, settings, engine, clock)


def _tell_story(narrator: _Narrator, book: Book) -> None:
    desk = Desk(book, seed=_SEED)
    narrator.scene("The first poll", f"ICE holds {_LEGS} legs, booked since 2022.")

    package = desk.book_package("Dynamic forward")
    first, second, *_, last = package.leg_ids
    narrator.scene("A new package", package.sentence)
    narrator.scene("An amendment", desk.amend(first).sentence)
    narrator.scene("A slip of the hand", desk.mistype(second, kind="amount-invalid").sentence)
    narrator.scene("The fix", desk.fix(second).sentence)
    narrator.scene("An idle poll", "Nothing happens. Recent legs are read again, and none is sent twice.")

    narrator.announce("A deletion", f"{desk.delete(last).sentence} ICE tells nobody, so it takes two sweeps.")
    for _ in range(_POLLS_TO_A_DELETION):
        if narrator.poll(only_news=True).deleted:
            break

    book.add_counterparty(Counterparty(name=_NEW_CLIENT, external_id=None, type="Client"))
    client_leg = desk.book_package("Forward").leg_ids[0]
    book.edit(client_leg, {"counterparty": _NEW_CLIENT})
    narrator.scene("A client with no Ebury id", f"Booked a forward for {_NEW_CLIENT}, who is new.")
    narrator.clock.advance(narrator.feed.settings.overlap)
    narrator.scene("A fix in the directory", f"{desk.change_client_id(_NEW_CLIENT).sentence} No leg is edited.")

    for kind in ("trade-code-missing", "amount-invalid", "date-order"):
        desk.mistype(kind=kind)
    desk.copy(first)
    book.add_counterparty(Counterparty(name=_UNCHECKED_CLIENT, external_id="TBC", type="Client"))
    for leg_id in desk.book_package("Dynamic forward").leg_ids[:4]:
        book.edit(leg_id, {"counterparty": _UNCHECKED_CLIENT})
    narrator.scene("A careless afternoon", "Three typos, a pasted leg, and a client whose id is 'TBC'.")
    narrator.scene("Nobody notices", "The grace period passes with no fix, so support is sent a digest.")


@define
class _Narrator:
    feed: Feed
    clock: FakeClock
    _scenes: int = 0

    def scene(self, title: str, happening: str) -> None:
        self.announce(title, happening)
        self.poll()

    def announce(self, title: str, happening: str) -> None:
        self._scenes += 1
        say()
        say(f"{self._scenes}. {title}", bold=True)
        say(f"   {happening}")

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


def _compare(feed: Feed, book: Book) -> None:
    updates, failures = (list(feed.publisher.read(topic, {})) for topic in feed.topics)
    found = differences(expect(book), updates, failures)
    say()
    for difference in found:
        say(difference, fg="red")
    if found:
        raise DfoError(f"The output does not match the sandbox's book: {count(len(found), 'difference')}.")
    events = count(len(updates) + len(failures), "event")
    say(
        f"Compared {events} with the sandbox's book of {count(len(book), 'leg')}: no differences.",
        fg="green",
        bold=True,
    )
