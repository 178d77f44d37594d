"""Delivers the files one at a time, so that Quantum sees each once, whatever crashes or pauses.

Quantum takes a file away, so the absence of its final name proves nothing. Instead the temporary file is written
under a name that no other attempt uses, and recorded as complete before anyone renames it. From then on only that
file is ever renamed. That can succeed once, whoever tries, and its absence proves that it has.
"""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import datetime

from attrs import define, evolve, field

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.ports import ConsumerRepo
from dfo_trade_engine.delivery.lease import require_lease
from dfo_trade_engine.delivery.messages import Lease
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.codec import format_time
from dfo_trade_engine.treasury.gateway import receipts
from dfo_trade_engine.treasury.gateway.blockers import Blockers
from dfo_trade_engine.treasury.gateway.failures import carry_out_requests, note_failures
from dfo_trade_engine.treasury.gateway.file_builder import FileBuilder, load_blockers
from dfo_trade_engine.treasury.gateway.layout import TEMPORARY
from dfo_trade_engine.treasury.gateway.ports import Channel, GatewayTransaction
from dfo_trade_engine.treasury.gateway.records import QxtFile

log = logging.getLogger(__name__)


@define(kw_only=True)
class Uploader:
    """Keeps the lease from one turn to the next, until a failure or `close`."""

    repo: ConsumerRepo[GatewayTransaction]
    channel: Channel
    builder: FileBuilder
    clock: Clock
    may_move_cut_over: bool = False
    uploaded: int = field(default=0, init=False)
    untaken_since: datetime | None = field(default=None, init=False)
    """When the oldest of our files that was still in the folder at the last turn was cut."""
    _lease: Lease | None = field(default=None, init=False)
    _blockers: Blockers | None = field(default=None, init=False)
    _holding: ExitStack = field(factory=ExitStack, init=False)

    def turn(self, should_stop: Callable[[], bool] = lambda: False, on_file: Callable[[], None] = lambda: None) -> None:
        """Look in `errors` and deliver all that can go. Raise `LeaseHeldError` if another process is the uploader."""
        try:
            lease = self._lease or self._take_over()
            with self.repo.transaction(lease) as state:
                if carry_out_requests(state):
                    self._blockers = None
            while not should_stop() and (file := self._next_file(lease)):
                self._release(lease, self._stage(lease, file))
                on_file()
            self._note_untaken()
        except BaseException:
            # The next attempt gets a new fence, and with it a temporary name that no late write can reach.
            self.close()
            raise

    def close(self) -> None:
        self._lease = self._blockers = self.untaken_since = None
        self._holding.close()

    def restore(self) -> int:
        """Learn from the receipts what was sent, once the whole topic has been taken in. Return how many files."""
        with closing(self):
            lease, sent, restored = self._take_lease(), receipts.last_sent(self.channel.names()), 0
            with self.repo.reading() as state:
                known = state.files.last_staged()
            for number in range(known + 1, sent + 1):
                if receipt := receipts.read_receipt(number, self.channel):
                    with self.repo.transaction(lease) as state:
                        receipts.restore(receipt, state, self.clock())
                    restored += 1
            with self.repo.reading() as state:
                receipts.require_receipts_up_to(sent, state)
        return restored

    def _take_lease(self) -> Lease:
        return self._holding.enter_context(require_lease(self.repo, "Another gateway is uploading."))

    def _take_over(self) -> Lease:
        lease = self._take_lease()
        # Listed before the lease is checked, so that none of them can be a successor's.
        leftovers = [name for name in self.channel.names() if name.endswith(f".{lease.stream}{TEMPORARY}")]
        sent = self._last_sent()
        with self.repo.transaction(lease) as state:
            receipts.require_not_behind(state, sent)
            self._record_cut_over(state)
            staged = state.files.in_states("staged")
        for file in staged:
            self._release(lease, file)
        for name in leftovers:
            self.channel.remove(name)
        self._lease = lease
        return lease

    def _record_cut_over(self, state: GatewayTransaction) -> None:
        recorded, wanted = state.files.cut_over(), self.builder.cut_over
        if wanted is None or wanted == recorded:
            return
        if recorded and not (self.may_move_cut_over and wanted > recorded):
            raise SettingsError(
                f"This database went live with the cut-over {format_time(recorded)}. It can move only to a later "
                "time, with --move-cut-over, and whatever is unsent from before that time is then never sent."
            )
        state.files.set_cut_over(wanted)

    def _next_file(self, lease: Lease) -> QxtFile | None:
        refused, sent = self.channel.errors(), self._last_sent()
        with self.repo.transaction(lease) as state:
            # A failover can take the database back under a running gateway.
            receipts.require_not_behind(state, sent)
            now = self.clock()
            if note_failures(state, refused, now) or self._blockers is None:
                self._blockers = load_blockers(state)
            unfinished = state.files.in_states("fixed")
            return unfinished[0] if unfinished else self.builder.build(state, self._blockers, now)

    def _stage(self, lease: Lease, file: QxtFile) -> QxtFile:
        with self.repo.reading() as state:
            content = state.files.content(file)
        temporary = f".{file.number}.{lease.fence}.{lease.stream}{TEMPORARY}"
        self.channel.write(temporary, content)
        staged = evolve(file, state="staged", staged_as=temporary, place=self.channel.place)
        with self.repo.transaction(lease) as state:
            state.files.save(staged)
        return staged

    def _release(self, lease: Lease, file: QxtFile) -> None:
        assert file.staged_as is not None
        if file.place != self.channel.place:
            raise SettingsError(f"{file.name} is half delivered to {file.place}. Run the gateway there once more.")
        if cut_over := self.builder.cut_over:
            with self.repo.transaction(lease) as state:
                receipt = receipts.receipt_of(file, state, cut_over)
            receipts.leave(receipt, self.channel)
        self.channel.rename(file.staged_as, file.name)
        with self.repo.transaction(lease) as state:
            state.files.move(file, "uploaded")
        self.uploaded += 1
        log.info("Uploaded %s. Instruments: %d.", file.name, file.instruments)

    def _last_sent(self) -> int:
        """A shadow leaves no marks, since it does no harm by repeating itself."""
        return receipts.last_sent(self.channel.names()) if self.builder.cut_over else 0

    def _note_untaken(self) -> None:
        if self.builder.cut_over:  # Nobody takes a shadow's files.
            names = self.channel.names()
            with self.repo.reading() as state:
                self.untaken_since = min((file.cut_at for file in state.files.named(names)), default=None)
