"""Brings the ledger and the topics in line with ICE, for whichever legs a use case selects."""

from collections.abc import Iterable, Mapping
from contextlib import closing

from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.feed.domain.decisions import Changes, Known, Occasion, decide
from dfo_trade_engine.feed.domain.directory import Directory
from dfo_trade_engine.feed.domain.leg import MappedLeg, Rejection
from dfo_trade_engine.feed.domain.mapping import map_leg, unreadable
from dfo_trade_engine.feed.domain.records import LedgerEntry, Sighting
from dfo_trade_engine.feed.feed import Feed, Step
from dfo_trade_engine.feed.fetching import Fetched, Fetcher
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.feed.run import Run
from dfo_trade_engine.feed.selection import Selection
from dfo_trade_engine.identifiers import IceLegId


def sync(run: Run, job: str, selections: Iterable[Selection]) -> bool:
    """Fetch, decide, commit and relay each slice in turn. Return False if asked to stop on the way."""
    feed, report = run.feed, run.report
    done = 0
    if report.outcome == "stopped":
        return False
    with closing(Fetcher(feed, run.lister).read(selections)) as slices:
        for fetched in slices:
            with run.transaction() as state:
                sightings = state.sightings.get(fetched.selection.leg_ids)
                changes = evaluate(feed, state, run.directory, fetched, sightings)
                _save(feed, state, changes, fetched.selection)
            report.read += len(fetched.legs)
            report.add(changes)
            if changes.issued or changes.failures:
                report.delivered += run.relay.drain()
            done += len(fetched.selection.leg_ids)
            if done:
                feed.on_step(_step(run, job, done, fetched.selection))
            if feed.should_stop():
                report.outcome = "stopped"
                return False
    return True


def evaluate(
    feed: Feed, state: FeedTransaction, directory: Directory, fetched: Fetched, sightings: Mapping[IceLegId, Sighting]
) -> Changes:
    """Map the legs and compare them with the stored state, writing nothing."""
    now, selection = feed.clock(), fetched.selection
    outcomes: dict[IceLegId, MappedLeg | Rejection] = {}
    for leg_id, raw in fetched.legs.items():
        last_read = sightings[leg_id].updated_at if leg_id in sightings else None
        outcomes[leg_id] = map_leg(raw, directory, feed.settings.mapping, now=now, last_read=last_read)
    # A leg that was held as listed but unreadable is fetched again with no listing to show that.
    withheld = fetched.withheld | {
        leg_id
        for leg_id in fetched.absent
        if not selection.listing and leg_id in sightings and sightings[leg_id].held_for == "unreadable"
    }
    outcomes |= dict.fromkeys(withheld, unreadable("ICE lists it but will not return it"))
    known = Known(
        entries=state.ledger.find([each.id for each in outcomes.values() if each.id], sightings.keys()),
        sightings=sightings,
        failures=state.failures.get(selection.leg_ids),
    )
    occasion = Occasion(now=now, patience=feed.settings.overlap, is_window=selection.is_window, sweep=selection.sweep)
    return decide(outcomes, sorted(fetched.absent - withheld), known, occasion)


def update_message(feed: Feed, entry: LedgerEntry) -> Message:
    return Message(feed.settings.topics.ice_trade_updates, entry.id, entry.event)


def failure_message(feed: Feed, failure: IceTradeFailure) -> Message:
    return Message(feed.settings.topics.ice_trade_failures, failure.key, encode(failure))


def _save(feed: Feed, state: FeedTransaction, changes: Changes, selection: Selection) -> None:
    state.ledger.save(changes.entries)
    state.sightings.save(changes.sightings)
    state.failures.save(changes.failures)
    if freed := changes.freed_ids:
        state.sightings.mark("recheck", was=[None], waiting_for=freed)
    state.outbox.append(
        [update_message(feed, entry) for _, entry in changes.issued]
        + [failure_message(feed, failure) for failure in changes.failures]
    )
    if selection.listing:
        # Bound only now that ICE has answered, so that a mistyped host name binds nothing.
        update_progress(state, source=feed.ice.source)
    if selection.bookmark:
        selection.bookmark(state)


def _step(run: Run, job: str, done: int, selection: Selection) -> Step:
    if selection.listing is None:
        return Step(job=job, done=done)
    total = run.lister.longest_reply if selection.is_window and run.lister.longest_reply >= done else None
    return Step(job=job, done=done, total=total, reached=min(selection.listing.span.instants[1], run.feed.clock()))
