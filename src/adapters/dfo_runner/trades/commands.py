"""`dfo translate`."""

from functools import partial

from attrs import asdict, evolve

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import show
from dfo_runner.cli.session import Session, command, with_subcommands
from dfo_runner.consuming.options import once_option
from dfo_runner.consuming.recovery import OutputStream, recovery_commands
from dfo_runner.settings import Settings
from dfo_runner.stages import in_process
from dfo_runner.trades.wiring import COMMAND, open_translator
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.events.trade_update import TradeUpdate
from dfo_trade_engine.trades import TradeSettings
from dfo_trade_engine.wording import count


def _stream(settings: Settings) -> OutputStream:
    outputs = {settings.section(Topics).trade_updates: TradeUpdate}
    return OutputStream(name=settings.section(TradeSettings).stream, outputs=outputs, command=COMMAND)


@command
@once_option
@json_option
def _follow(session: Session, once: bool, as_json: bool) -> None:
    """Follow the sources' topics until stopped, and publish each trade as a trade update."""
    with open_translator(session.settings) as service:
        # Only ICE's reader can be sent to another process. It is about half of the work.
        only_ice = set(session.settings.section(TradeSettings).sources) == {"ice"}
        stage = partial(in_process, workers=2, ahead=8) if only_ice else service.reading_stage
        tally = evolve(service, reading_stage=stage).run(once=once, stop=session.stop)
    handled, repeats = count(tally.handled, "message"), count(tally.repeats, "repeat")
    show(asdict(tally), f"Translated {handled}, dropped {repeats}, held {tally.held}.", as_json=as_json)


translate = with_subcommands("translate", _follow, recovery_commands(_stream))
