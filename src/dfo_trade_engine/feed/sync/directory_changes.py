"""Brings in a changed directory or changed settings, and marks the legs that they may alter."""

from dfo_trade_engine.delivery.errors import WrongBindingError
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.feed.domain.ledger.brake import drastic_names
from dfo_trade_engine.feed.domain.mapping.directory import Directory
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.operations.alerts import Alert

DIRECTORY_BRAKE = "directory-brake"


def load_directory(feed: Feed) -> Directory:
    directory = Directory(feed.directory.counterparties())
    if not directory:
        raise InputError("The counterparty directory is empty, which would fail every leg.")
    return directory


def adopt_directory(feed: Feed, state: FeedTransaction, offered: Directory, confirmed: str | None = None) -> Directory:
    """Return the directory to map with. While the brake holds a change, its names keep their old entries."""
    adopted, alert = offered, None
    if state.bookmarks.progress().directory_digest != offered.digest:
        if stored := state.bookmarks.directory():
            adopted, alert = _review(feed, state, Directory.from_bytes(stored), offered, confirmed)
        if stored != adopted.to_bytes():
            state.bookmarks.save_directory(adopted.to_bytes())
        update_progress(state, directory_digest=adopted.digest)
    for each in state.alerts.all():
        if each.kind == DIRECTORY_BRAKE and not (alert and alert.subject == each.subject):
            state.alerts.close(each.kind, each.subject)
    if alert:
        state.alerts.open(alert)
    return adopted


def adopt_settings(feed: Feed, state: FeedTransaction) -> None:
    mapping, progress = feed.settings.mapping, state.bookmarks.progress()
    if progress.has_own_rules and not mapping.rules:
        raise WrongBindingError(
            "This database is polled by a service with rules of its own, and without them the legs that they hold "
            "back would be published. Use that service, or run `dfo rebind` if its rules are gone for good."
        )
    if progress.settings_digest != mapping.digest:
        state.sightings.mark("recheck", was=[None, "held", "released"])
        update_progress(state, settings_digest=mapping.digest, has_own_rules=bool(mapping.rules))


def _review(
    feed: Feed, state: FeedTransaction, old: Directory, offered: Directory, confirmed: str | None
) -> tuple[Directory, Alert | None]:
    changed = old.names_changed_in(offered)
    drastic = drastic_names(old, offered, feed.settings.mapping.client_id_pattern)
    legs = state.ledger.count_active(drastic) if drastic else 0
    # Names exactly this change, so that confirming it cannot let a later one through.
    subject = old.digest_of(drastic)[:8] + offered.digest_of(drastic)[:8]
    state.sightings.mark("recheck", was=[None, "held"], counterparties=changed - drastic)
    if subject == confirmed or not feed.settings.brake.exceeded_by(legs, state.ledger.count_active):
        state.sightings.mark("released", was=[None], counterparties=drastic)
        state.sightings.mark("recheck", was=["held"], counterparties=drastic)
        return offered, None
    if not any(each.subject == subject for each in state.alerts.all()):
        # If a client was only renamed, its legs now carry the new name, and reading them lifts the brake.
        state.sightings.mark("recheck", was=[None], counterparties=drastic)
    examples = ", ".join(f"'{old.spelling_of(name)}'" for name in sorted(drastic)[:3])
    message = (
        f"The counterparty directory would fail {legs} legs or move them to another client, by changing "
        f"{len(drastic)} of its entries, such as {examples}. The old entries stay in use. "
        "Correct the directory, or run `dfo confirm`."
    )
    return offered.keeping(drastic, old), Alert(
        kind=DIRECTORY_BRAKE, subject=subject, message=message, since=feed.clock()
    )
