"""What an operator can do with held messages. The stream's own consumer does the replaying."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import chain

from attrs import evolve

from dfo_trade_engine.consuming.ports import ConsumerRepo, ConsumerTransaction, HeldMessages
from dfo_trade_engine.consuming.records import Held
from dfo_trade_engine.operations.alerts import Alert
from dfo_trade_engine.paging import pages

DEAD_LETTERS = "dead-letters"


def every(held: HeldMessages) -> Iterator[Held]:
    return chain.from_iterable(pages(held.page, 0, lambda message: message.sequence))


def replay_dead(repo: ConsumerRepo[ConsumerTransaction], now: datetime) -> list[int]:
    """Make every dead letter due, in short transactions, and return their sequences."""

    def replay_page(after: int, limit: int) -> list[int]:
        with repo.work() as state:
            sequences = [message.sequence for message in state.held.page(after, limit, "dead")]
            request_replay(state, sequences, now)
        return sequences

    return list(chain.from_iterable(pages(replay_page, 0, int)))


def request_replay(state: ConsumerTransaction, sequences: Collection[int], now: datetime) -> Sequence[Held]:
    """Make the messages due, and return those that are still held."""
    messages = _locked(state, sequences)
    state.held.update([evolve(message, retry_at=now) for message in messages])
    return messages


def discard(state: ConsumerTransaction, sequences: Collection[int], now: datetime) -> Sequence[Held]:
    """Give up on the messages for good, and let through any queued behind them. Return those discarded."""
    messages = _locked(state, sequences)
    state.held.remove([message.sequence for message in messages])
    others = state.held.of_keys({message.key for message in messages if message.key})
    state.held.update([evolve(message, retry_at=now) for message in others if message.kind == "waiting"])
    update_alert(state, now)
    return messages


def update_alert(state: ConsumerTransaction, now: datetime) -> None:
    alert = Alert(kind=DEAD_LETTERS, subject="", message="", since=now)
    # Written before counting, so that two processes take turns and neither closes it on the other's dead letter.
    state.alerts.open(alert)
    if oldest := state.held.page(0, 1, "dead"):
        message = (
            f"Dead letters: {state.held.count('dead')}. The oldest: {oldest[0].reason} "
            "See them with `dfo held list`, and once the cause is put right run `dfo held replay`."
        )
        state.alerts.open(evolve(alert, message=message))
    else:
        state.alerts.close(DEAD_LETTERS, "")


def _locked(state: ConsumerTransaction, sequences: Collection[int]) -> Sequence[Held]:
    state.positions.lock({message.record.partition for message in state.held.get(sequences)})
    return state.held.get(sequences)
