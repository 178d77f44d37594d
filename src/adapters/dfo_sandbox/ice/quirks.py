"""The standing ways in which the sandbox can be a less helpful ICE."""

from attrs import Factory, define


@define(kw_only=True)
class Quirks:
    """Each is read on every request, so a test may set it while the server runs."""

    latency_seconds: float = 0
    """Real time that every reply waits."""
    search_cap: int | None = None
    """The most ids that a search returns. Nothing in the reply says that it was cut."""
    exclusive_bounds: bool = False
    """`Between` leaves out both of its ends."""
    shuffled: bool = False
    """Searches and fetches answer in random order."""
    missing_id_fails_call: bool = False
    """One deleted or unknown id fails a whole `GetTrades`. By default it is left out."""
    refused_ids: set[int] = Factory(set)
    """Legs that searches list, but that fail any `GetTrades` that names them."""
    search_delay_seconds: float = 0
    """How long a written leg stays out of searches, on the book's clock."""
    token_lifetime_seconds: float | None = None
    """How long a token works, on the book's clock."""
    login_required: bool = True
