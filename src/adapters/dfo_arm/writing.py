"""Writes `auth.016.001.01` inside `head.003`. Every value is escaped, though validation has let no markup through."""

from datetime import UTC, datetime
from functools import lru_cache
from xml.sax.saxutils import escape

from dfo_trade_engine.regulatory.domain.records import Amount, File, Message, Person, Report

NAMESPACE = "urn:iso:std:iso:20022:tech:xsd:"


def write_file(file: File, recipient: str) -> bytes:
    records = "".join([_record(message, file.submitter) for message in file.messages])
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<BizData xmlns="{NAMESPACE}head.003.001.01">'
        f'<Hdr><AppHdr xmlns="{NAMESPACE}head.001.001.01">'
        f"<Fr>{_organisation(file.submitter)}</Fr><To>{_organisation(recipient)}</To>"
        f"<BizMsgIdr>{escape(file.id)}</BizMsgIdr><MsgDefIdr>auth.016.001.01</MsgDefIdr>"
        f"<CreDt>{_time(file.created_at)}</CreDt></AppHdr></Hdr>"
        f'<Pyld><Document xmlns="{NAMESPACE}auth.016.001.01"><FinInstrmRptgTxRpt>\n{records}'
        "</FinInstrmRptgTxRpt></Document></Pyld></BizData>\n"
    ).encode()


def _record(message: Message, submitter: str) -> str:
    names = f"<TxId>{escape(message.trn)}</TxId><ExctgPty>{_text(message.firm)}</ExctgPty>"
    by = f"<SubmitgPty>{_text(submitter)}</SubmitgPty>"
    if message.report is None:
        return f"<Tx><Cxl>{names}{by}</Cxl></Tx>\n"
    return f"<Tx><New>{names}<InvstmtPtyInd>true</InvstmtPtyInd>{by}{_content(message.report)}</New></Tx>\n"


def _content(report: Report) -> str:
    firm, other = _owner(report.firm, None), _owner(report.counterparty, report.client_branch)
    buyer, seller = (firm, other) if report.firm_buys else (other, firm)
    package = f"<CmplxTradCmpntId>{escape(report.package)}</CmplxTradCmpntId>" if report.package else ""
    trader = _person(report.trader)
    decider = f"<InvstmtDcsnPrsn>{trader}</InvstmtDcsnPrsn>" if report.trader_decided else ""
    return (
        f"<Buyr>{buyer}</Buyr><Sellr>{seller}</Sellr><OrdrTrnsmssn><TrnsmssnInd>false</TrnsmssnInd></OrdrTrnsmssn>"
        f"<Tx><TradDt>{_time(report.execution_time)}</TradDt><TradgCpcty>{_text(report.capacity)}</TradgCpcty>"
        f"<Qty>{_amount('NmnlVal', report.quantity)}</Qty>"
        f"<Pric><Pric><MntryVal>{_amount('Amt', report.price)}</MntryVal></Pric></Pric>"
        f"<TradVn>XOFF</TradVn>{package}</Tx><FinInstrm><Id>{_text(report.isin)}</Id></FinInstrm>"
        f"{decider}<ExctgPrsn>{trader}</ExctgPrsn>"
        "<AddtlAttrbts><SctiesFincgTxInd>false</SctiesFincgTxInd></AddtlAttrbts>"
    )


@lru_cache(maxsize=8_192)
def _text(value: str) -> str:
    return escape(value, {'"': "&quot;"})


def _owner(lei: str, branch: str | None) -> str:
    country = f"<CtryOfBrnch>{_text(branch)}</CtryOfBrnch>" if branch else ""
    return f"<AcctOwnr><Id><LEI>{_text(lei)}</LEI></Id>{country}</AcctOwnr>"


@lru_cache(maxsize=1_024)
def _person(person: Person) -> str:
    scheme = "<Prtry>CONCAT</Prtry>" if person.scheme == "CONCAT" else f"<Cd>{_text(person.scheme)}</Cd>"
    return (
        f"<Prsn><CtryOfBrnch>{_text(person.country)}</CtryOfBrnch>"
        f"<Othr><Id>{_text(person.id)}</Id><SchmeNm>{scheme}</SchmeNm></Othr></Prsn>"
    )


def _amount(tag: str, amount: Amount) -> str:
    digits = f"{amount[0]:f}"
    plain = digits.rstrip("0").rstrip(".") if "." in digits else digits
    return f'<{tag} Ccy="{_text(amount[1])}">{plain}</{tag}>'


def _organisation(name: str) -> str:
    return f"<OrgId><Id><OrgId><Othr><Id>{_text(name)}</Id></Othr></OrgId></Id></OrgId>"


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC).isoformat(timespec='microseconds')[:-6]}Z"
