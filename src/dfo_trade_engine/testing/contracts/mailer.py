"""The rules of `Mailer`."""

from collections.abc import Sequence
from typing import Protocol

import pytest

from dfo_trade_engine.support.cases import cases_of
from dfo_trade_engine.support.digest import Digest
from dfo_trade_engine.support.notifying import Mailer
from dfo_trade_engine.support.ports import MailError, MailRefusedError
from dfo_trade_engine.testing.contracts.state import NOW, failure

DIGEST = Digest(at=NOW, cases=cases_of([failure(1)], {}, NOW), mailed_before=0, snoozed=0, report=None)


class MailServer(Protocol):
    def received(self) -> Sequence[tuple[str, str]]:
        """Return the recipient and the subject of each mail that was accepted."""

    def refuse(self, address: str) -> None: ...

    def set_down(self, is_down: bool) -> None: ...


class MailerContract:
    """Subclass it as `Test...` with two fixtures: `mailer`, and the `mail_server` behind it."""

    def test_a_mail_has_arrived_once_when_the_call_returns(self, mailer: Mailer, mail_server: MailServer) -> None:
        mailer.send(DIGEST, "a@example.com")
        [(address, subject)] = mail_server.received()
        assert address == "a@example.com" and DIGEST.subject in subject

    def test_a_refused_recipient_does_not_stop_the_next(self, mailer: Mailer, mail_server: MailServer) -> None:
        mail_server.refuse("a@example.com")
        with pytest.raises(MailRefusedError):
            mailer.send(DIGEST, "a@example.com")
        mailer.send(DIGEST, "b@example.com")
        assert [address for address, _ in mail_server.received()] == ["b@example.com"]

    def test_an_outage_is_no_refusal_and_leaves_no_mail_queued(self, mailer: Mailer, mail_server: MailServer) -> None:
        mail_server.set_down(True)
        with pytest.raises(MailError) as raised:
            mailer.send(DIGEST, "a@example.com")
        assert not isinstance(raised.value, MailRefusedError)
        mail_server.set_down(False)
        mailer.send(DIGEST, "b@example.com")
        assert [address for address, _ in mail_server.received()] == ["b@example.com"]
