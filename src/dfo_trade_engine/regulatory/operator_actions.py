"""What a person can do with cases. Each action is done for all of them or none, and recorded with who and why."""

from collections.abc import Callable, Collection, Mapping

from attrs import frozen
from msgspec.structs import replace

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.regulatory.domain import corrections
from dfo_trade_engine.regulatory.domain.records import Case
from dfo_trade_engine.regulatory.enriching import to_be_assessed
from dfo_trade_engine.regulatory.ports import Cases
from dfo_trade_engine.regulatory.unit_of_work import ReportingContext


def find(cases: Cases, names: Collection[str]) -> list[Case]:
    """Return the cases of some TRNs or trade ids."""
    known = [name for name in names if name.isprintable()]
    found = {**{case.trn: case for case in cases.of_trns(known)}, **cases.get(known)}
    if missing := [name for name in names if name not in found]:
        raise SettingsError(f"There is no TRN or trade {missing[0]!r}. See `dfo regulatory list`.")
    return list({found[name].key: found[name] for name in names}.values())


@frozen(kw_only=True)
class Operator:
    context: ReportingContext
    by: str
    why: str

    def __attrs_post_init__(self) -> None:
        if not all(text.strip() and text.isprintable() for text in (self.by, self.why)):
            raise SettingsError("Say who you are with --by and give the reason with --why, each on one line.")

    def correct(self, names: Collection[str], values: Mapping[str, str]) -> list[Case]:
        corrections.check(values)

        def change(case: Case) -> Case:
            _require_trade(case)
            merged = {name: text for name, text in {**case.corrections, **values}.items() if text}
            return to_be_assessed(replace(_disowning_import(case), corrections=merged, dismissed=False))

        return self._act(names, change, f"Corrected: {', '.join(f'{name}={text}' for name, text in values.items())}.")

    def resend(self, names: Collection[str]) -> list[Case]:
        """Lift whatever stops each case but a lack of data, and assess it afresh. What is live and right stays."""

        def change(case: Case) -> Case:
            _require_trade(case)
            _require_landed(case)
            agreed = case.trade.terms.notional if case.trade and case.notional else None
            lifted = replace(case, rejection=None, notional=agreed, withdrawn=False, dismissed=False, approved=True)
            return to_be_assessed(_disowning_import(lifted))

        return self._act(names, change, "Released for sending.")

    def cancel(self, names: Collection[str]) -> list[Case]:
        """Withdraw each report. It stays withdrawn, whatever the trade does, until it is resent."""

        def change(case: Case) -> Case:
            if not case.live:
                _require_trade(case)
            return replace(case, withdrawn=True, rejection=None, dismissed=False)

        return self._act(names, change, "Cancellation asked for.")

    def dismiss(self, names: Collection[str]) -> list[Case]:
        """Stop each case's clocks and leave the ARM as it is, until the trade changes again."""

        def change(case: Case) -> Case:
            if case.state not in ("held", "review"):
                raise SettingsError(f"{case.key} is {case.state}. Only what is held or in review can be dismissed.")
            return replace(case, dismissed=True, waits=())

        return self._act(names, change, "Dismissed.")

    def _act(self, names: Collection[str], change: Callable[[Case], Case], words: str) -> list[Case]:
        with self.context.unit_of_work() as unit:
            changed = [change(case) for case in find(unit.state.cases, names)]
            return [unit.record(case, words, by=self.by, why=self.why) for case in changed]


def _disowning_import(case: Case) -> Case:
    """An earlier system's report, whose content we do not know, is no longer taken to be right."""
    return replace(case, live=replace(case.live, imported=False)) if case.live else case


def _require_trade(case: Case) -> None:
    if case.trade is None:
        raise SettingsError(f"No trade has arrived for {case.key}. A leg that the feed refused must be fixed in ICE.")


def _require_landed(case: Case) -> None:
    if case.file:
        raise SettingsError(f"{case.key} is {case.state} in {case.file}. Wait for the ARM's answer.")
