from typing import Any

from attrs import evolve

from dfo_trade_engine.feed.ports import FeedTransaction


def update_progress(state: FeedTransaction, **changes: Any) -> None:
    before = state.bookmarks.progress()
    if (after := evolve(before, **changes)) != before:
        state.bookmarks.save_progress(after)
