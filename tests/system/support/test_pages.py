"""The report and the digest, in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from dfo_mail.pages import digest_html, digest_text, report_html
from dfo_trade_engine.support.digest import MOST_LINES
from dfo_trade_engine.support.quality import assess
from tests.system.support.office import HOSTILE, MATURED, TYPO

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
# The pages hold no script, so one in a page around them takes the measurements. A frame can be as narrow as a phone.
_MEASURE = """<script>onload = () => {
  const pages = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    background: page.defaultView.getComputedStyle(page.body).backgroundColor.match(/\\d+/g).map(Number)[0],
    outside: page.querySelectorAll("script, link, [src], [href]").length,
    bar: Math.max(0, ...[...page.querySelectorAll("svg .hot")].map(bar => bar.getBoundingClientRect().height)),
    text: page.body.innerText,
  }));
  document.body.textContent = JSON.stringify(pages);
}</script>"""


@pytest.fixture
def measure(tmp_path):
    if (chromium := shutil.which("chromium")) is None:
        give_up = pytest.fail if os.environ.get("DFO_TEST_REQUIRE_SERVICES") == "1" else pytest.skip
        give_up("Chromium is not on the PATH. On Debian: apt-get install chromium.")

    def measure(pages, scheme):
        frames = "".join(f'<iframe width="{width}" srcdoc="{html.escape(page)}"></iframe>' for page, width in pages)
        frames = f'<meta charset="utf-8"><body style="color-scheme: {scheme}">{_MEASURE}{frames}'
        (outer := tmp_path / "outer.html").write_text(frames, encoding="utf-8")
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        preference = f"--blink-settings=preferredColorScheme={int(scheme == 'light')}"
        options = [*_FLAGS.split(), *as_root, preference, f"--user-data-dir={tmp_path / scheme}", "--dump-dom"]
        done = subprocess.run([chromium, *options, outer.as_uri()], capture_output=True, check=True, timeout=120)
        return json.loads(html.unescape(re.search(r"<body.*?>(.*)</body>", done.stdout.decode(), re.DOTALL)[1]))

    return measure


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_pages_stand_alone_fit_a_phone_and_show_text_as_text(office, measure, scheme):
    office.book(7001, counterparty=HOSTILE, bookName="W" * 300)
    office.book(8001, **TYPO)
    office.poll()
    [digest] = office.notify(minutes=15)
    pages = [(page, width) for page in (report_html(office.read(assess)), digest_html(digest)) for width in (360, 1200)]
    seen = measure(pages, scheme)
    assert [(page["overflow"], page["outside"], HOSTILE in page["text"]) for page in seen] == [(0, 0, True)] * 4
    assert [page["background"] < 128 for page in seen] == [scheme == "dark"] * 4
    assert seen[0]["bar"] > 100


def test_a_flood_is_one_short_mail_that_hides_no_other_cause(office):
    for trade in range(1, 501):
        office.book(trade * 1000 + 1, **TYPO, **MATURED)
    office.book(600_001, **TYPO)
    office.book(700_001, counterparty="Nobody", **MATURED)
    office.poll()
    [digest] = office.notify(minutes=15)
    listed = re.findall(r"ICE leg (\d+)", text := digest_text(digest))
    assert digest.subject == "502 legs to fix in ICE (1 live)"
    assert (len(listed), listed[0], listed[-1]) == (MOST_LINES, "600001", "700001")
    assert "And 442 more: dfo failures --cause amount-invalid" in text
    assert len(digest_html(digest)) < 60_000  # Gmail cuts a mail short at about 100 KB.
    assert office.notify(hours=1) == []
