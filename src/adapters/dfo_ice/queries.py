"""Writes a search in ICE's query language."""

import json
from typing import Any

from dfo_ice.settings import IceSettings
from dfo_trade_engine.feed.domain.ledger.windows import Search, Span


def query_for(search: Search, settings: IceSettings) -> Any:
    queries = [_filled(settings.window_query, search.updated, settings.time_format)]
    if search.books:
        queries.append({"type": "In", "field": "Book", "values": list(search.books)})
    if search.created:
        queries.append(_filled(settings.creation_query, search.created, settings.time_format))
    return queries[0] if len(queries) == 1 else {"type": "And", "queries": queries}


def _filled(template: str, span: Span, time_format: str) -> Any:
    for mark, wall in (("{start}", span.start), ("{end}", span.end)):
        template = template.replace(mark, json.dumps(wall.replace(tzinfo=None).strftime(time_format))[1:-1])
    return json.loads(template)
