"""Recovery for any consumer whose handler sends its output with `publish`. Its processes must be stopped first."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial

from attrs import frozen

from dfo_trade_engine.consuming.held_messages import update_alert
from dfo_trade_engine.consuming.publishing import Published, PublishingTransaction, keep_newer
from dfo_trade_engine.delivery.messages import Output, Versioned
from dfo_trade_engine.delivery.recovery import Recovery
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.paging import pages


def restore[T: PublishingTransaction](
    recovery: Recovery[T], kinds: Mapping[str, type[Versioned]], now: datetime
) -> int:
    """Take what the topics hold as what was published, and have the input read anew. Return the events read.

    Whatever was decided and never delivered is dropped, and is decided again from the input.
    """
    with recovery.restoring() as state:
        state.start_over()
        update_alert(state, now)
        state.outbox.clear()
        for topic, kind in kinds.items():
            for outputs in recovery.outputs(topic, kind):
                keep_newer(state.published, topic, outputs)
    return recovery.read - recovery.skipped


def last_published(state: PublishingTransaction) -> _LastPublished:
    """What `Recovery.republish` and `Recovery.rebind` send."""
    return _LastPublished(state.published)


@frozen
class _LastPublished:
    published: Published

    def get(self, topic: str, keys: Collection[str]) -> Mapping[str, Output]:
        return self.published.get(topic, keys)

    def pages(self, topic: str) -> Iterator[Sequence[Output]]:
        return pages(partial(self.published.page, topic), "", lambda output: output.key)

    def follow_renaming(self, bound: Collection[str], topics: Collection[str]) -> None:
        old, new = set(bound) - set(topics), set(topics) - set(bound)
        if old and (len(old), len(new)) != (1, 1):
            raise SettingsError("Change the name of one topic at a time, and rebind after each.")
        self.published.move(dict(zip(old, new, strict=False)))
