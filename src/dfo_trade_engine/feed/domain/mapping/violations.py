"""Everything that the built-in rules can find wrong with a leg, and what support is told to do."""

from dfo_trade_engine.events.ice_trade_failure import Violation, quote

MESSAGES = {
    "trade-code-missing": "The leg has no trade code. Enter the package's code: EBFX and 8 digits.",
    "trade-code-format": "'{value}' is not a trade code. Correct it to EBFX and 8 digits.",
    "leg-code-missing": "The leg has no leg code. Enter the trade code followed by 3 digits.",
    "leg-code-format": "'{value}' is not a leg code. Correct it to the trade code followed by 3 digits.",
    "leg-code-mismatch": "The leg code {value} does not start with the trade code {detail}. Correct one of them.",
    "leg-id-conflict": (
        "{value} already belongs to ICE leg {detail}. Give this leg a code of its own, "
        "or delete whichever of the two is the duplicate."
    ),
    "counterparty-missing": "The leg has no counterparty. Choose its client or liquidity provider.",
    "counterparty-unknown": (
        "'{value}' is not a known client or liquidity provider. Correct the name on the leg, "
        "or add the counterparty with its type."
    ),
    "counterparty-ambiguous": "Different counterparties are named '{value}'. Rename or remove all but one.",
    "client-id-missing": "'{value}' has no Ebury ID in ICE. Copy it from BOS.",
    "client-id-format": "'{detail}' has the Ebury ID '{value}', which is not well formed. Copy it from BOS.",
    "portfolio-format": "The leg's portfolio has no name of the agreed form. Move the leg, or rename the portfolio.",
    "timestamp-invalid": "{field} is missing or is not a time. Save the leg again, and tell ICE if it stays so.",
    "timestamp-in-future": "{field} is in the future. Save the leg again, and tell ICE if it stays so.",
    "amount-invalid": "{field} is not an exact number. Enter it like 1000000.50 or 1,000,000.50.",
    "currency-invalid": "'{value}' in {field} is not a currency. Enter its ISO code, such as EUR.",
    "date-invalid": "'{value}' in {field} is not a date. Enter it like 2024-01-31.",
    "date-order": "{field} is before {detail}. Correct one of the two dates.",
    "unreadable": "The leg cannot be read: {detail}. Open it in ICE and save it again, and tell ICE if it stays so.",
    "too-large": "The leg's event would be over 1 MB. Remove the text that was pasted into it.",
    "rule-failed": "The rule {value} failed on this leg with {detail}. Tell the team that runs the feed.",
}  # fmt: skip


def violation(code: str, field: str, value: object = None, detail: object = None) -> Violation:
    field, text = quote(field) or "", quote(value)
    message = MESSAGES[code].format(field=field, value=text, detail=quote(detail))
    return Violation(code=code, field=field, value=text, message=message)
