"""What the ARM holds, and the rules by which it takes a record."""

from collections import Counter
from dataclasses import dataclass, field
from xml.sax.saxutils import escape

from lxml import etree

_ISO = "urn:iso:std:iso:20022:tech:xsd:"
_REPORT = f"{{{_ISO}auth.016.001.01}}"
_WORDS = {
    "CON-023": "A report with this reference is already live",
    "CON-024": "There is no report to cancel",
    "CON-025": "The report is already cancelled",
    "CON-040": "The executing entity's LEI is not valid",
    "CON-070": "The buyer's LEI is not valid",
    "CON-160": "The seller's LEI is not valid",
    "CON-411": "The instrument is not yet in reference data",
    "CON-412": "The instrument is not in reference data",
    "CON-570": "The investment decision maker is missing",
}
_PARTIES = {"CON-040": "{*}ExctgPty", "CON-070": "{*}Buyr//{*}LEI", "CON-160": "{*}Sellr//{*}LEI"}


@dataclass
class Record:
    id: str
    """The firm's LEI and the TRN."""
    new: bytes | None
    """The `New` element, or None for a cancellation."""
    code: str | None = None


def read_records(xml: bytes) -> list[Record] | None:
    """Return None for anything that is not a file of reports."""
    try:
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError:
        return None
    records = []
    for each in root.iter(f"{_REPORT}New", f"{_REPORT}Cxl"):
        if [part.tag for part in each[:2]] != [f"{_REPORT}TxId", f"{_REPORT}ExctgPty"]:
            return None
        new = etree.tostring(each) if each.tag == f"{_REPORT}New" else None
        records.append(Record(f"{each[1].text}{each[0].text}", new))
    return records or None


@dataclass
class Register:
    lapsed_leis: set[str] = field(default_factory=set)
    pending_isins: set[str] = field(default_factory=set)
    unknown_isins: set[str] = field(default_factory=set)
    live: dict[str, bytes] = field(default_factory=dict)
    """Each live report's XML, by LEI and TRN."""
    verdicts: Counter[str] = field(default_factory=Counter)
    """How often each code was given, and how many records were taken as `new` and as `cancel`."""
    files: dict[str, list[Record]] = field(default_factory=dict)
    _cancelled: set[str] = field(default_factory=set)

    def take(self, file_id: str, records: list[Record]) -> None:
        self.files[file_id] = records
        for record in records:
            self._judge(record)

    def advice(self, file_id: str) -> bytes:
        """Judge again whatever was pending, and say how the file stands."""
        records = self.files[file_id]
        for record in records:
            if record.code == "CON-411":
                self._judge(record)
        counts = Counter(_status(record) for record in records)
        totals = "".join(
            f"<NbOfRcrdsPerSts><DtldNbOfRcrds>{number}</DtldNbOfRcrds><DtldSts>{status}</DtldSts></NbOfRcrdsPerSts>"
            for status, number in counts.items()
        )
        listed = "".join(
            f"<RcrdSts><OrgnlRcrdId>{escape(record.id)}</OrgnlRcrdId><Sts>{_status(record)}</Sts>"
            f"<VldtnRule><Id>{record.code}</Id><Desc>{_WORDS[record.code]}</Desc></VldtnRule></RcrdSts>"
            for record in records
            if record.code
        )
        return (
            f'<Document xmlns="{_ISO}auth.031.001.01"><FinInstrmRptgStsAdvc><StsAdvc>'
            f"<MsgRptIdr>{escape(file_id)}</MsgRptIdr><MsgSts><Sts>{'PART' if listed else 'ACPT'}</Sts>"
            f"<Sttstcs><TtlNbOfRcrds>{len(records)}</TtlNbOfRcrds>{totals}</Sttstcs></MsgSts>{listed}"
            "</StsAdvc></FinInstrmRptgStsAdvc></Document>"
        ).encode()

    def _judge(self, record: Record) -> None:
        if record.new is None:
            absent = "CON-025" if record.id in self._cancelled else "CON-024"
            record.code = None if self.live.pop(record.id, None) else absent
            if record.code is None:
                self._cancelled.add(record.id)
        else:
            record.code = "CON-023" if record.id in self.live else self._fault(record.new)
            if record.code is None:
                self.live[record.id] = record.new
        self.verdicts[record.code or ("new" if record.new else "cancel")] += 1

    def _fault(self, new: bytes) -> str | None:
        if b"InvstmtDcsnPrsn>" not in new and b">DEAL<" in new:
            return "CON-570"
        if not (self.lapsed_leis or self.pending_isins or self.unknown_isins):
            return None
        report = etree.fromstring(new)
        isin = report.findtext("{*}FinInstrm/{*}Id")
        faults = {code: report.findtext(path) in self.lapsed_leis for code, path in _PARTIES.items()}
        faults |= {"CON-412": isin in self.unknown_isins, "CON-411": isin in self.pending_isins}
        return next((code for code, applies in faults.items() if applies), None)


def _status(record: Record) -> str:
    return "ACPT" if record.code is None else "PDNG" if record.code == "CON-411" else "RJCT"
