"""The feed, wired from settings. A host service needs only these names, which import no command-line library."""

from dfo_runner.feed.wiring import keep_polling, migrate, open_feed

__all__ = ["keep_polling", "migrate", "open_feed"]
