"""Invented clients and liquidity providers."""

from itertools import product

from dfo_sandbox.ice.book import Counterparty

_PLACES = (
    "Northwind", "Alderbrook", "Brightfen", "Cindervale", "Dunmarrow", "Elmshollow", "Fernquay",
    "Glenhazel", "Harrowmere", "Ivyreach", "Juniper & Slate", "Kestrelmoor", "Lumière d'Orme",
    "Montaña Añil", "Nebelgrün", "Oakenholt",
)  # fmt: skip
_TRADES = ("Imports Ltd", "Textiles SA", "Foods BV", "Marine GmbH", "Travel plc", "Components SL")
_BANKS = ("Aldermoor Bank", "Banque Valcreuse", "Corvane Markets", "Drummond Quay Capital")


def invented_counterparties() -> list[Counterparty]:
    clients = [
        Counterparty(name=f"{place} {trade}", external_id=f"EBPCLI{number}")
        for number, (place, trade) in enumerate(product(_PLACES, _TRADES), start=12345)
    ]
    # A provider needs no Ebury id, so half of them have none.
    providers = [
        Counterparty(name=name, external_id=f"EBPLP{n:03}" if n % 2 else None, type="LiquidityProvider")
        for n, name in enumerate(_BANKS, start=1)
    ]
    return clients + providers
