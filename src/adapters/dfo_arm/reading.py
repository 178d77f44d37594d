"""Reads `auth.031.001.01`, bare or in its envelope."""

import re
from typing import Any

from lxml.etree import _Element

from dfo_arm.schemas import Schemas, parse
from dfo_arm.writing import NAMESPACE
from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.ice_trade_failure import quote
from dfo_trade_engine.regulatory.domain.feedback import Advice, FeedbackError, FileStatus, Outcome, RecordStatus

_NAMES = {"": f"{NAMESPACE}auth.031.001.01"}
_COUNT = re.compile("[0-9]{1,15}").fullmatch


def read_advice(xml: bytes, schemas: Schemas | None = None) -> Advice:
    try:
        root = parse(xml)
        if schemas:
            schemas.check(root)
        return _advice(root)
    except InputError as error:
        raise FeedbackError(str(error)) from None


def _advice(root: _Element) -> Advice:
    if len(found := root.findall(".//FinInstrmRptgStsAdvc/StsAdvc", _NAMES)) != 1:
        raise InputError(f"It has {len(found)} status advices of auth.031.001.01, and not one.")
    [advice] = found
    total = counts = None
    if (statistics := advice.find("MsgSts/Sttstcs", _NAMES)) is not None:
        total, rows = _count(statistics, "TtlNbOfRcrds"), statistics.findall("NbOfRcrdsPerSts", _NAMES)
        counts = {_code(row, "DtldSts", RecordStatus): _count(row, "DtldNbOfRcrds") for row in rows}
        if len(counts) < len(rows):
            raise InputError("It counts a status twice.")
    return Advice(
        file_id=_text(advice, "MsgRptIdr"),
        status=_code(advice, "MsgSts/Sts", FileStatus),
        rules=_rules(advice, "MsgSts/VldtnRule"),
        total=total,
        counts=counts,
        records=[
            (_text(each, "OrgnlRcrdId"), Outcome(_code(each, "Sts", RecordStatus), _rules(each, "VldtnRule")))
            for each in advice.iterfind("RcrdSts", _NAMES)
        ],
    )


def _rules(parent: _Element, path: str) -> tuple[tuple[str, str], ...]:
    return tuple(
        (quote(_text(rule, "Id"), 35) or "", quote(rule.findtext("Desc", "", _NAMES), 350) or "")
        for rule in parent.iterfind(path, _NAMES)
    )


def _text(parent: _Element, path: str) -> str:
    found = parent.findall(path, _NAMES)
    if len(found) != 1 or not (text := (found[0].text or "").strip()):
        raise InputError(f"Its {path} is missing or repeated.")
    return text


def _code(parent: _Element, path: str, codes: object) -> Any:
    if (text := _text(parent, path)) not in choices(codes):
        raise InputError(f"Its {path} is {text!r:.20}, which is not a status.")
    return text


def _count(parent: _Element, path: str) -> int:
    if not _COUNT(text := _text(parent, path)):
        raise InputError(f"Its {path} is not a number.")
    return int(text)
