"""Bugs that an engineer could really write, each patched into the engine for the length of a test."""

from datetime import timedelta
from decimal import Decimal

from attrs import evolve

from dfo_trade_engine.delivery import binding, relay
from dfo_trade_engine.feed.domain.ledger import decisions, entries, sightings
from dfo_trade_engine.feed.domain.ledger.records import LedgerEntry
from dfo_trade_engine.feed.domain.mapping import mapper
from dfo_trade_engine.feed.ice import fetch, search, window
from dfo_trade_engine.testing import InMemoryStream
from tests.proof.checker import Kind

BUGS = {}
"""Each way to plant a bug, with the kind of offence that the checker must report and the scenarios worth trying."""


def bug(kind, where=lambda scenario: True):
    return lambda plant: BUGS.setdefault(plant.__name__, (plant, kind, where))


def trust_the_topics(patch):
    """The check that a topic is not ahead would stop some bugs first, and hide whether the checker sees them."""
    patch.setattr(binding, "_require_not_ahead", lambda *_: None)


@bug(Kind.LOST)
def no_overlap(patch):
    poll_window = window.poll_window
    patch.setattr(window, "poll_window", lambda **given: poll_window(**given | {"overlap": timedelta()}))


@bug(Kind.LOST, lambda scenario: scenario.needs == "windows" and "crash" in scenario.mishaps)
def cursor_saved_before_the_outbox(patch):
    account_for = fetch.Fetcher._account_for

    def save_place_first(self, selection, exchanges):
        if selection.bookmark and selection.is_window:
            with self._feed.repo.transaction(leases[self._feed.repo]) as state:
                selection.bookmark(state)
        return account_for(self, selection, exchanges)

    def remember_lease(self):
        leases[self.repo] = self.lease
        return drain(self)

    leases, drain = {}, relay.Relay.drain
    patch.setattr(relay.Relay, "drain", remember_lease)
    patch.setattr(fetch.Fetcher, "_account_for", save_place_first)


@bug(Kind.OUT_OF_ORDER, lambda scenario: scenario.mishaps == ("pause",))
def writes_ignore_the_fence(patch):
    transaction = InMemoryStream.transaction

    def unfenced(self, lease):
        return transaction(self, lease if self._writing else self._latest)

    patch.setattr(InMemoryStream, "transaction", unfenced)
    trust_the_topics(patch)


@bug(Kind.OUT_OF_ORDER, lambda scenario: scenario.mishaps == ("pause",))
def outbox_read_before_the_claim(patch):
    drain = relay.Relay.drain

    def read_first(self):
        with self.repo.transaction(self.lease) as transaction:
            run = relay.next_run(transaction.outbox)
        if run:
            with self.publisher.claim(self.lease):
                self.publisher.publish([row.message for row in run])
        return drain(self)

    patch.setattr(relay.Relay, "drain", read_first)
    trust_the_topics(patch)


@bug(Kind.LOST)
def outbox_rows_removed_before_the_acknowledgement(patch):
    def remove_first(self):
        with self.publisher.claim(self.lease):
            while True:
                with self.repo.transaction(self.lease) as transaction:
                    transaction.outbox.remove(run := relay.next_run(transaction.outbox))
                if not run:
                    return 0
                self.publisher.publish([row.message for row in run])

    patch.setattr(relay.Relay, "drain", remove_first)
    trust_the_topics(patch)


@bug(Kind.OUT_OF_ORDER, lambda scenario: scenario.mishaps)
def two_versions_of_a_key_in_one_run(patch):
    patch.setattr(relay, "run_of", lambda rows: rows)


@bug(Kind.LOST)
def a_capped_reply_is_trusted(patch):
    patch.setattr(search.Lister, "_is_whole", lambda *_: True)


@bug(Kind.FALSE_DELETION)
def deleted_after_one_sweep(patch):
    missed = sightings.missed
    patch.setattr(sightings, "missed", lambda before, sweep: missed(missed(before, sweep), sweep and sweep + 1))


@bug(Kind.FALSE_DELETION, lambda scenario: scenario.flakiness > 0.1)
def deleted_without_asking_get_trades(patch):
    account_for = fetch.Fetcher._account_for

    def believe_the_listing(self, selection, exchanges):
        fetched = account_for(self, selection, exchanges)
        if selection.sweep and selection.listing.leg_ids.isdisjoint(selection.leg_ids):
            return evolve(fetched, legs={}, withheld=frozenset(), absent=frozenset(selection.leg_ids))
        return fetched

    patch.setattr(fetch.Fetcher, "_account_for", believe_the_listing)


@bug(Kind.OUT_OF_ORDER)
def stale_reads_are_believed(patch):
    patch.setattr(sightings, "suspected", lambda *_: None)


@bug(Kind.DUPLICATE)
def unchanged_legs_are_published_again(patch):
    patch.setattr(entries, "LedgerEntry", lambda **fields: LedgerEntry(**fields | {"content_hash": b""}))


@bug(Kind.WRONG_CONTENT)
def amounts_pass_through_a_float(patch):
    read_leg = mapper.read_leg

    def through_a_float(raw, *arguments, **named):
        if isinstance(notional := raw["instrument"]["notional"], Decimal):
            raw = raw | {"instrument": raw["instrument"] | {"notional": Decimal(str(float(notional)))}}
        return read_leg(raw, *arguments, **named)

    patch.setattr(mapper, "read_leg", through_a_float)


@bug(Kind.WRONG_CONTENT)
def two_events_share_a_time(patch):
    patch.setattr(entries, "_TICK", timedelta())


@bug(Kind.LOST)
def a_recoded_leg_keeps_its_old_id(patch):
    patch.setattr(decisions._Slice, "give_up_other_ids", lambda *_: None)


@bug(Kind.WRONG_CONTENT)
def an_old_backup_goes_unnoticed(patch):
    trust_the_topics(patch)
