"""`dfo sandbox arm`."""

import shlex
from contextlib import ExitStack

import click

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import show
from dfo_runner.cli.session import Session, command
from dfo_trade_engine.errors import DfoError
lazy from dfo_sandbox.arm import FIRM_LEI, ArmServer, Faults  # The other sandboxes work without the `regulatory` extra.

_SHARE = click.FloatRange(0, 1)


def arm_variables(server: ArmServer) -> dict[str, str]:
    return {
        "DFO_ARM_URL": server.url,
        "DFO_REFERENCE_URL": f"{server.url}/reference",
        "DFO_REGULATORY_LEI": FIRM_LEI,
        "DFO_REGULATORY_COUNTRY": "GB",
    }


@command
@click.option("--port", type=click.IntRange(0, 65_535), default=8702, show_default=True, help="0 takes a free one.")
@click.option("--limit", type=click.IntRange(1), default=1_000, show_default=True, help="Reports a minute.")
@click.option("--refused", type=_SHARE, default=0, help="The share of files that find it down.")
@click.option("--dropped", type=_SHARE, default=0, help="The share of files that it takes with no reply.")
@json_option
def arm(session: Session, port: int, limit: int, refused: float, dropped: float, as_json: bool) -> None:
    """Serve an ARM and invented reference data until stopped. Print the variables to export."""
    faults, stop = Faults(reports_per_minute=limit, refused=refused, dropped_replies=dropped), session.stop
    with ExitStack() as serving:
        try:
            variables = arm_variables(serving.enter_context(ArmServer(port, faults)))
        except OSError as error:
            raise DfoError(f"The ARM cannot listen on port {port}: {error.strerror}. Try another --port.") from None
        show(variables, *(f"export {name}={shlex.quote(value)}" for name, value in variables.items()), as_json=as_json)
        stop.wait()
