"""Three days of work on 0.1.0, at the end of which every process is killed with something in hand."""

import signal
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

from dfo_sandbox.arm import FIRM_LEI
from dfo_sandbox.bos import SERIALISED, Bos, instruments, sums
from dfo_sandbox.ice import Counterparty, Desk
from dfo_sandbox.quantum import Quantum

MONDAY = datetime(2025, 3, 3, 9, tzinfo=UTC)
FAR_AHEAD = datetime(2099, 1, 5, 9, tzinfo=UTC)
"""Support's clock, so that in any test the snooze has not run out and no daily mail repeats what was mailed."""

SETTINGS = {
    "DFO_ICE_TIMEZONE": "Europe/London",
    "DFO_POLL_START": "2025-03-01",
    "DFO_NOTIFY_TO": "fx-support@example.com",
    "DFO_SMTP_SENDER": "dfo@example.com",
    "DFO_SMTP_SECURITY": "none",
    "DFO_BOS_DECIMALS_ARE_STRINGS": "true",
    "DFO_TREASURY_START": "2025-03-01",
    "DFO_TREASURY_WAIT_HOURS": "876000",
    "DFO_QUANTUM_MODE": "live",
    "DFO_QUANTUM_CUT_OVER": "2025-03-01",
    "DFO_REGULATORY_LEI": FIRM_LEI,
    "DFO_REGULATORY_COUNTRY": "GB",
    "DFO_REGULATORY_MODE": "live",
}
_TABLES = (
    *("client", "deal_set", "cash_flow", "broker_deal", "broker_deal_allocation", SERIALISED),
    *("spot_deal", "forward_deal", "drawdown", "fx_settlement", "ndf_settlement"),
)
_LAUNCH = Path(__file__).with_name("launch.py")
_REASON = ("--by", "operations", "--why", "Approved.")
_CLIENT, _PROVIDER = "Lumière d'Orme Textiles SA", "Aldermoor Bank"
_ARM = "dfo_arm.client:HttpArm.submit"
_RENAME = "dfo_quantum.sftp:SftpChannel.rename"


class Clock:
    def __init__(self):
        self.now = MONDAY

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


class Story:
    def __init__(self, deployment, python, clock, *, on_kafka):
        self._deployment, self._python, self._clock, self._on_kafka = deployment, python, clock, on_kafka
        self._book, self._bos = deployment.ice.book, Bos(clock)
        self._desk, self._quantum = Desk(self._book, seed=1), Quantum(deployment.quantum_folder)
        self._legs, self._records, self._late = {}, {}, []

    def play(self):
        self._set_up()
        self._work_on_monday()
        self._clock.advance(days=2)
        self._work_on_wednesday()
        self._die_at_the_arm_and_at_quantum()
        self._die_with_full_outboxes()
        return self._sequel()

    def _set_up(self):
        deployment, bos = self._deployment, self._bos
        deployment.settings = SETTINGS
        self._dfo("migrate", "feed", "consuming", "support", "trades", "treasury", "regulatory")
        for table in _TABLES:
            deployment.topics.create(_topic(table))
        (deployment.folder / "reported.csv").write_text("trade_id,trn\n")
        self._dfo("regulatory", "go-live", "--cut-over", "2025-03-01", "--reported", "reported.csv", *_REASON)

        # The legacy path told Quantum of this client, so BOS's row for it is never seen.
        self._seeded = bos.add_client()
        self._records["seeded"] = f"counterparty:{self._seeded}"
        legacy = f"COUNTERPARTY\tNEW\t{self._seeded}\t\t\tlegacy:1\tlegacy\tname=Client {self._seeded}\r\n"
        (self._quantum.folder / "DFO_000000000_legacy.qxt").write_bytes(legacy.encode())
        (deployment.folder / "known.txt").write_text(f"{self._records['seeded']}\n")
        self._dfo("treasury", "seed", "known.txt")
        bos._reported["counterparty", self._seeded] = instruments(bos)["counterparty", self._seeded]
        self._book.add_counterparty(Counterparty(name=_CLIENT, external_id=self._seeded))
        self._book.add_counterparty(Counterparty(name=_PROVIDER, external_id=None, type="LiquidityProvider"))

    def _work_on_monday(self):
        bos = self._bos
        for part in ("reported", "corrected", "in review", "resent", "vanished"):
            self._book_leg(part)
        for part in ("mailed", "snoozed", "mended"):
            self._book_leg(part, is_mistyped=True)
        self._dfo("poll")
        self._dfo("failures", str(self._legs["snoozed"]["ice"]), "--snooze", "90", *_REASON, at=FAR_AHEAD)
        self._dfo("notify", "--once", at=FAR_AHEAD)
        self._dfo("translate", "--once")
        self._dfo("regulatory", "run", "--once")

        self._deal_set = bos.add_deal_set()
        self._spot = bos.book("spot_deal", self._seeded, self._deal_set)
        self._hedge = bos.hedge(self._deal_set)
        bos.allocate(self._hedge, self._spot)
        bos.serialise()
        self._send()
        self._dfo("treasury", "entities", "--once")
        self._dfo("treasury", "service", "--once")
        kinds = ("fxDeal/spot", "fxDeal/brokerDeal", "aggregate/payment")
        self._dfo("treasury", "switch", *kinds, "--to", "service", *_REASON)

        # From here on BOS serialises nothing until after the upgrade, so Quantum hears of no new client.
        self._records["dead at the gate"] = "fxDeal:" + bos.book("spot_deal", bos.add_client(), self._deal_set)
        self._send()
        self._dfo("treasury", "service", "--once", DFO_TREASURY_WAIT_HOURS="24")
        self._dfo("treasury", "gateway", "--once")
        self._quantum.import_files()

    def _work_on_wednesday(self):
        bos = self._bos
        self._dfo("treasury", "service", "--once", DFO_TREASURY_WAIT_HOURS="24")
        for part in ("in review", "resent"):
            self._desk.amend(self._legs[part]["ice"])
        self._book.delete(self._legs["vanished"]["ice"])
        self._dfo("poll")
        self._dfo("translate", "--once")
        self._dfo("regulatory", "run", "--once")

        self._records["parked"] = "fxDeal:" + bos.book("spot_deal", bos.add_client(), self._deal_set)
        bos.add_flow(self._spot, "1000.50")
        self._records["open sum"] = "aggregate:" + next(id_ for type_, id_ in sums(bos) if type_ == "aggregate")
        malformed = bos.add_row("dealSet", [{"action": "merge", "id": self._deal_set}])
        self._records["malformed"] = f"{SERIALISED}:{malformed}"
        self._send()
        forward = bos.book("forward_deal", self._seeded, self._deal_set)
        self._late += self._changes()
        unplaced = bos.hedge(self._deal_set)
        bos.allocate(unplaced, forward)
        self._records["unplaced"] = f"fxDeal:{unplaced}"
        self._send()
        self._dfo("treasury", "entities", "--once")
        self._dfo("treasury", "service", "--once")
        self._dfo("treasury", "gateway", "--once")
        self._quantum.import_files()

    def _die_at_the_arm_and_at_quantum(self):
        # Both run at one moment, so that the second has no cause yet to ask about the first's file.
        moment = self._clock() + timedelta(hours=1)
        for part, when in (("in doubt and taken", "after"), ("in doubt and unsent", "before")):
            self._book_leg(part)
            self._dfo("poll")
            self._dfo("translate", "--once")
            self._dfo("regulatory", "run", "--once", kill=f"{when}:{_ARM}", at=moment)
        self._dfo("treasury", "service", "--once")
        self._dfo("treasury", "gateway", "--once", kill=f"{'after' if self._on_kafka else 'before'}:{_RENAME}")
        self._quantum.import_files()

    def _die_with_full_outboxes(self):
        publisher = "dfo_kafka.publisher:KafkaPublisher" if self._on_kafka else "dfo_files.folder:FolderPublisher"
        kill = f"before:{publisher}.publish"
        self._bos.amend(self._spot, rate=Decimal("1.2700"))
        self._bos.amend(self._hedge, rate=Decimal("1.2690"))
        self._records["rerated"] = f"fxDeal:{self._hedge}"
        self._send()
        self._dfo("treasury", "entities", "--once", kill=kill)
        self._dfo("treasury", "service", "--once", kill=kill)
        self._book_leg("in translate's outbox")
        self._dfo("poll")
        self._dfo("translate", "--once", kill=kill)
        self._book_leg("in the feed's outbox")
        self._book_leg("unmailed", is_mistyped=True)
        self._dfo("poll", kill=kill)

    def _sequel(self):
        bos = self._bos
        self._clock.advance(hours=2)
        bos.serialise()
        # BOS never serialises this one, so it reaches Quantum only by the switch, and only with its client's seed.
        self._records["after the switch"] = "fxDeal:" + bos.book("spot_deal", self._seeded, self._deal_set, 2_500)
        expected = instruments(bos) | {key: fields for key, fields in sums(bos).items() if key[0] == "aggregate"}
        return {
            "legs": self._legs,
            "records": self._records,
            "later in BOS": [[topic, key, value.decode()] for topic, key, value in self._late + self._changes()],
            "finally in Quantum": {f"{type_}:{id_}": fields for (type_, id_), fields in expected.items()},
        }

    def _book_leg(self, part, *, is_mistyped=False):
        leg_id, *hedges = self._desk.book_package("Forward").leg_ids
        for hedge in hedges:
            self._book.delete(hedge)
        execution = {"customFields.ExecutionTime": str(self._book.wall_time()), "customFields.Trader": "LDN-FXO-1"}
        self._book.edit(leg_id, execution)
        leg = self._book.leg(leg_id)
        self._legs[part] = {"ice": leg_id, "ebury": leg.get("tradeLegCode") or f"{leg['tradeCode']}{leg_id % 1000:03}"}
        if is_mistyped:
            self._legs[part]["notional"] = str(leg["instrument"]["notional"])
            self._desk.mistype(leg_id, kind="amount-invalid")

    def _changes(self):
        return [(_topic(table), key, value) for table, key, value in self._bos.take_changes()]

    def _send(self):
        self._deployment.topics.append(self._changes())

    def _dfo(self, *arguments, kill="never", at=None, **variables):
        self._clock.advance(seconds=30)
        command = [self._python, "-I", "-B", _LAUNCH, (at or self._clock()).isoformat(), kill, *arguments]
        print("dfo", *arguments, flush=True)
        self._deployment.run(command, status=0 if kill == "never" else -signal.SIGKILL, **variables)
        self._clock.advance(seconds=30)


def _topic(table):
    return "ebury.treasury.bos-serialised-instruments" if table == SERIALISED else f"bos.public.{table}"
