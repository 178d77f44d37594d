"""Every command line that the upgrade tests type, as the current code spells it."""

import sysconfig
from pathlib import Path

_DFO = Path(sysconfig.get_path("scripts")) / "dfo"


def _dfo(words):
    return (_DFO, *words.split())


MIGRATE = _dfo("migrate feed consuming support trades treasury regulatory")
POLL = _dfo("poll")
NOTIFY = _dfo("notify --once")
TRANSLATE = _dfo("translate --once")
PLACE_BROKER_DEALS = _dfo("treasury entities --once")
BOOK_INSTRUMENTS = _dfo("treasury service --once")
UPLOAD = _dfo("treasury gateway --once")
MIGRATE_GATEWAY = _dfo("migrate treasury")
RECOVER_GATEWAY = _dfo("treasury gateway restore")
REPORT = _dfo("regulatory run --once")
LIST_REVIEWS = _dfo("regulatory list --state review --json")
COUNT_HELD = _dfo("held list --json")
LIST_TREASURY_LETTERS = _dfo("held list treasury --json")
REPLAY_GATE_LETTERS = _dfo("held replay treasury.gate --dead")


def resend(trade_id):
    return _dfo(f"regulatory resend {trade_id} --by compliance --why Checked.")
