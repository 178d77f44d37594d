"""Fills the templates. Whatever was typed in ICE comes out as text."""

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from dfo_mail.chart import chart_of
from dfo_trade_engine.support import wording
from dfo_trade_engine.support.digest import Digest
from dfo_trade_engine.support.quality import Quality
from dfo_trade_engine.wording import count, visible

MOST_LEGS = 200
"""How many open failures the report lists. Its figures count them all."""
MOST_BARS = 12


def _as_text(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_templates = Environment(
    loader=PackageLoader("dfo_mail"),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    counted=count, day=wording.day, moment=wording.moment, number="{:,}".format, span=wording.span
)


def digest_text(digest: Digest) -> str:
    return _templates.get_template("digest.txt").render(digest=digest)


def digest_html(digest: Digest) -> str:
    return _templates.get_template("digest.html").render(digest=digest)


def report_html(report: Quality) -> str:
    page = _templates.get_template("report.html")
    return page.render(report=report, chart=chart_of(report.trend), most_legs=MOST_LEGS, most_bars=MOST_BARS)
