"""`dfo notify`."""

from collections import Counter

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import show
from dfo_runner.cli.session import Session, command
from dfo_runner.consuming.options import once_option
from dfo_runner.monitoring.monitor import Reading, open_monitor, reading
from dfo_runner.support.wiring import log_sent, open_notifier
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.support.digest import Digest
from dfo_trade_engine.wording import count


@command
@once_option
@json_option
def notify(session: Session, once: bool, as_json: bool) -> None:
    """It follows the failures topic until stopped. Any number may run: one sends, and the rest stand by."""
    if once:
        _once(session, as_json=as_json)
    else:
        _until_stopped(session)


def _once(session: Session, *, as_json: bool) -> None:
    with open_notifier(session.settings, stop=session.stop) as service:
        try:
            sent = service.run_once()
        except LeaseHeldError as error:
            show({"outcome": "lease-held", "mails": 0}, str(error), as_json=as_json)
        else:
            words = f"Sent {count(sent, 'mail')}." if sent else "No mail is due."
            show({"outcome": "done", "mails": sent}, words, as_json=as_json)


def _until_stopped(session: Session) -> None:
    sent = Counter({"digest": 0, "daily": 0})

    def on_sent(digest: Digest, address: str) -> None:
        sent["daily" if digest.report else "digest"] += 1
        log_sent(digest, address)

    def readings() -> list[Reading]:
        return [reading("dfo_mails_total", "Mails that the server accepted.", sent[kind], kind=kind) for kind in sent]

    with (
        open_notifier(session.settings, stop=session.stop, on_sent=on_sent) as service,
        open_monitor(session.settings, "notify") as monitor,
    ):
        monitor.add("mails", readings)
        service.run(around=monitor.health.turn)
