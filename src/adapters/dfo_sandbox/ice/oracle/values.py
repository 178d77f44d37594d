"""How single values should leave the feed. Each reader raises `InvalidLegError` on a value that should not."""

import re
import unicodedata
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

_NUMBER = re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+(\.\d+)?|(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?)", re.ASCII)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d")
_LARGEST_EXPONENT = 100

# ISO 4217, with the codes withdrawn since 2022.
_CURRENCIES = frozenset(
    re.findall(
        r"\w+",
        """
        AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BOV BRL BSD BTN BWP BYN
        BZD CAD CDF CHE CHF CHW CLF CLP CNY COP COU CRC CUC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD
        FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS
        KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN
        MXV MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR
        SDG SEK SGD SHP SLE SLL SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD
        USN UYI UYU UYW UZS VED VES VND VUV WST XAF XAG XAU XCD XCG XDR XOF XPD XPF XPT YER ZAR ZMW ZWG ZWL
        """,
    )
)


class InvalidLegError(ValueError):
    """The leg should be an open failure, for the reason given."""


def mended_name(value: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).split()) if isinstance(value, str) else ""


def mended_code(value: object) -> str:
    return mended_name(value).replace(" ", "").upper()


def currency(value: object) -> str:
    if (code := mended_code(value)) not in _CURRENCIES:
        raise InvalidLegError(f"{value!r} is not a currency")
    return code


def amount(value: object) -> str:
    text = str(value).strip()
    if not _NUMBER.fullmatch(text):
        raise InvalidLegError(f"{value!r} is not a number")
    number = Decimal(text.replace(",", ""))
    if abs(number.adjusted()) > _LARGEST_EXPONENT:
        raise InvalidLegError(f"{value!r} is no real amount")
    return f"{number:f}"


def day(value: object) -> date:
    try:
        return date.fromisoformat(mended_name(value))
    except ValueError:
        raise InvalidLegError(f"{value!r} is not a date") from None


def moment(value: object, zone: ZoneInfo, *, fold: int = 0) -> datetime:
    """Read a timestamp as UTC. `fold=1` takes the later reading of the repeated autumn hour."""
    text = mended_name(value)
    try:
        read = datetime.fromisoformat(text if _TIME.match(text) else "")
        return read.replace(tzinfo=read.tzinfo or zone, fold=fold).astimezone(UTC)
    except ValueError, OverflowError:
        raise InvalidLegError(f"{value!r} is not a time") from None


def utc_text(time: datetime) -> str:
    precision = "microseconds" if time.microsecond % 1000 else "milliseconds" if time.microsecond else "seconds"
    return time.replace(tzinfo=None).isoformat(timespec=precision) + "Z"
