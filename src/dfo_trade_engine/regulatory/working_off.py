"""Does all the enriching, sending and asking that there is, on one thread, for a run that is to end."""

from collections.abc import Callable
from datetime import timedelta

from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.regulatory.accounting import update_alerts
from dfo_trade_engine.regulatory.domain.records import State
from dfo_trade_engine.regulatory.enriching import Enricher
from dfo_trade_engine.regulatory.sender import ARM_FAILING, BAD_FEEDBACK, ArmSender

_PATIENCE = timedelta(seconds=15)


def work_off(
    enricher: Enricher, sender: ArmSender | None, should_stop: Callable[[], bool], wait: Callable[[], object]
) -> None:
    """Return once all that is left waits for a person or for the ARM's decision. In shadow there is no sender."""
    context = enricher.context
    busy: list[State] = ["enriching", "queued", "in-doubt"] if sender else ["enriching"]
    moved = context.clock()
    while not should_stop():
        if step(enricher, sender):
            moved = context.clock()
            continue
        with context.repo.reading() as state:
            if not state.cases.counts(busy):
                return
            troubles = [alert for alert in state.alerts.all() if alert.kind in (ARM_FAILING, BAD_FEEDBACK)]
        if sender and troubles and abs(context.clock() - moved) > _PATIENCE:
            raise DfoError(troubles[0].message)
        wait()


def step(enricher: Enricher, sender: ArmSender | None) -> int:
    """Do a little of each kind of work. Return 0 if nothing was assessed or sent."""
    if sender:
        sender.ask()
    assessed = enricher.turn()
    update_alerts(enricher.context)
    return assessed + (sender.send() if sender else 0)
