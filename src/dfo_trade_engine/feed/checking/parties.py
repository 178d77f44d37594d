"""Does the directory give each client an id of its own?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from dfo_trade_engine.events.ice_trade_failure import Violation
from dfo_trade_engine.events.ice_trade_update import Client
from dfo_trade_engine.feed.checking.findings import Finding, Question
from dfo_trade_engine.feed.domain.mapping.directory import Counterparty, Directory
from dfo_trade_engine.feed.domain.mapping.text import name_key, tidy

DIRECTORY, SHARED_IDS = Question("directory"), Question("client-ids")

_SETTING_BY_VIOLATION = {
    "client-id-missing": "DFO_ICE_COUNTERPARTY_ID_KEY",
    "client-id-format": "DFO_MAPPING_CLIENT_ID_PATTERN",
    "counterparty-unknown": "DFO_ICE_COUNTERPARTY_TYPE_KEY",
}
_FILE = "DFO_COUNTERPARTIES_FILE"


def check_parties(lines: Sequence[Counterparty], client_id_pattern: str) -> Iterator[Finding]:
    directory = Directory(lines)
    names = {name_key(line.name): tidy(line.name) for line in lines if tidy(line.name)}.values()
    parties = {name: directory.resolve(name, client_id_pattern) for name in names}
    faults = [party for party in parties.values() if isinstance(party, Violation)]
    if faults:
        settings = dict.fromkeys(_SETTING_BY_VIOLATION.get(fault.code, _FILE) for fault in faults)
        finding = DIRECTORY.failed if 2 * len(faults) > len(parties) else DIRECTORY.warning
        yield finding(f"{len(faults):,} of {len(parties):,} names cannot be used. {faults[0].message}", *settings)
    else:
        yield DIRECTORY.ok(f"All {len(parties):,} names can be used.")
    holders = defaultdict[str, list[str]](list)
    for name, party in parties.items():
        if isinstance(party, Client):
            holders[party.id].append(name)
    yield _check_shared(holders)


def _check_shared(holders: dict[str, list[str]]) -> Finding:
    if not holders:
        return SHARED_IDS.cannot_tell("No client has a usable id.")
    if not (shared := {id_: names for id_, names in holders.items() if len(names) > 1}):
        return SHARED_IDS.ok(f"Each of {len(holders):,} clients has an id of its own.")
    examples = "; ".join(f"{id_} by {names[0]!r} and {names[1]!r}" for id_, names in list(shared.items())[:3])
    return SHARED_IDS.warning(
        f"Ids are shared ({len(shared):,} in all): {examples}. Unless each pair is one client under two names, "
        "trades would go to the wrong client. Correct the directory.",
        _FILE,
    )
