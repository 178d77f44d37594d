"""Brings the ledger and the topics in line with ICE, for whichever legs a use case selects."""

from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from functools import partial

from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.feed.domain.ledger.decisions import Changes, Known, Occasion, decide
from dfo_trade_engine.feed.domain.ledger.outcomes import Outcome, outcome_of, outcomes_of
from dfo_trade_engine.feed.domain.ledger.records import Sighting
from dfo_trade_engine.feed.domain.mapping.directory import Directory
from dfo_trade_engine.feed.domain.mapping.mapper import map_leg, unreadable
from dfo_trade_engine.feed.feed import Feed, Step
from dfo_trade_engine.feed.ice.fetch import Fetched, Fetcher
from dfo_trade_engine.feed.ice.search import Lister
from dfo_trade_engine.feed.ice.selection import Selection
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.feed.sync.turn import Run
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.stages import failing_last, through


def sync(run: Run, job: str, selections: Iterable[Selection]) -> bool:
    """Fetch, map, commit and relay each slice. Return False if asked to stop on the way."""
    report = run.report

    def relay(has_messages: bool) -> int:
        return run.relay.drain() if has_messages else 0

    if report.outcome != "stopped":
        with (
            closing(_committed(run, job, selections)) as committed,
            failing_last(committed) as slices,
            closing(run.feed.relay_stage(relay, slices)) as relayed,
        ):
            for delivered in relayed:
                report.delivered += delivered
    return report.outcome != "stopped"


def mapped(
    feed: Feed, lister: Lister, directory: Directory, selections: Iterable[Selection]
) -> Generator[tuple[Fetched, dict[IceLegId, Outcome]]]:
    work = partial(outcomes_of, directory, feed.settings.mapping)
    with closing(Fetcher(feed, lister).read(selections)) as slices:
        yield from through(feed.mapping_stage, work, ((each, (each.legs, feed.clock())) for each in slices))


def _committed(run: Run, job: str, selections: Iterable[Selection]) -> Generator[bool]:
    """Commit each slice, and say whether it left messages in the outbox."""
    feed, report = run.feed, run.report
    done = 0
    with closing(mapped(feed, run.lister, run.directory, selections)) as slices:
        for fetched, outcomes in slices:
            with run.transaction() as state:
                sightings = state.sightings.get(fetched.selection.leg_ids)
                changes = evaluate(feed, state, run.directory, fetched, outcomes, sightings)
                _save(feed, state, changes, fetched.selection)
            report.read += len(fetched.legs)
            report.add(changes)
            yield bool(changes.issued or changes.failures)
            done += len(fetched.selection.leg_ids)
            if done:
                feed.on_step(_step(run, job, done, fetched.selection))
            if feed.should_stop():
                report.outcome = "stopped"
                return


def evaluate(
    feed: Feed,
    state: FeedTransaction,
    directory: Directory,
    fetched: Fetched,
    outcomes: dict[IceLegId, Outcome],
    sightings: Mapping[IceLegId, Sighting],
) -> Changes:
    """Compare the mapped legs with the stored state, writing nothing."""
    now, selection = feed.clock(), fetched.selection
    for leg_id, sighting in sightings.items():
        # A time that seems to go back may be the second pass of the repeated autumn hour.
        if leg_id in outcomes and (time := outcomes[leg_id].updated_at) and time < sighting.updated_at:
            result = map_leg(
                fetched.legs[leg_id], directory, feed.settings.mapping, now=now, last_read=sighting.updated_at
            )
            outcomes[leg_id] = outcome_of(result)
    # A leg that was held as listed but unreadable is fetched again with no listing to show that.
    withheld = fetched.withheld | {
        leg_id
        for leg_id in fetched.absent
        if not selection.listing and leg_id in sightings and sightings[leg_id].held_for == "unreadable"
    }
    outcomes |= dict.fromkeys(withheld, outcome_of(unreadable("ICE lists it but will not return it")))
    known = Known(
        entries=state.ledger.find([each.id for each in outcomes.values() if each.id], sightings.keys()),
        sightings=sightings,
        failures=state.failures.get(selection.leg_ids),
    )
    occasion = Occasion(now=now, patience=feed.settings.overlap, is_window=selection.is_window, sweep=selection.sweep)
    return decide(outcomes, sorted(fetched.absent - withheld), known, occasion)


def _save(feed: Feed, state: FeedTransaction, changes: Changes, selection: Selection) -> None:
    updates, failures = feed.topics
    state.ledger.save(changes.entries)
    state.sightings.save(changes.sightings)
    state.failures.save(changes.failures)
    if freed := changes.freed_ids:
        state.sightings.mark("recheck", was=[None], waiting_for=freed)
    state.outbox.append(
        [Message(updates, entry.id, entry.event) for entry in changes.issued]
        + [Message(failures, failure.key, encode(failure)) for failure in changes.failures]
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
