"""`dfo translate`."""

from contextlib import AbstractContextManager

from dfo_runner.cli.services import consumed, run_verb, service_group
from dfo_runner.cli.session import Session
from dfo_runner.consuming.recovery import OutputStream, recovery_commands
from dfo_runner.settings import Settings
from dfo_runner.trades import COMMAND, open_translator
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.events.trade_update import TradeUpdate
from dfo_trade_engine.trades import TradeSettings
lazy from dfo_runner.runtime.service import Service
lazy from dfo_trade_engine.consuming.consumer import Tally


def _stream(settings: Settings) -> OutputStream:
    outputs = {settings.section(Topics).trade_updates: TradeUpdate}
    return OutputStream(name=settings.section(TradeSettings).stream, outputs=outputs, command=COMMAND)


@run_verb(consumed)
def _run(session: Session) -> AbstractContextManager[Service[Tally]]:
    """Follow the sources' topics until stopped, and publish each trade as a trade update."""
    return open_translator(session.settings, with_workers=True)


translate = service_group(_run, lambda settings: [_stream(settings).name], **recovery_commands(_stream))
