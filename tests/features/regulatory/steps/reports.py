"""What the ARM is sent, and what it holds."""

from decimal import Decimal

from pytest_bdd import parsers, then

from tests.features.tables import one_of, rows_of
from tests.unit.regulatory.rig import CLIENT, TRADE, invented

NEW, CANCEL = "report", "cancellation"
SENT = {
    "nothing is sent": [],
    "one report is sent, and nothing else": [NEW],
    "a cancellation is sent, and nothing else": [CANCEL],
    "the report is sent a second time, with no cancellation": [NEW, NEW],
    "the report is cancelled, and no other is sent": [NEW, CANCEL],
    "the first report is cancelled, and a corrected one is sent": [NEW, CANCEL, NEW],
    "the report that the ARM held is cancelled, and ours is sent again": [NEW, CANCEL, NEW],
    "the old system's report is cancelled, and a corrected one is sent": [CANCEL, NEW],
}
"""Every message since the scenario began, in order."""


def _amount(words):
    number, currency = words.split()
    return Decimal(number), currency


@then(parsers.re(one_of("words", SENT)))
def is_sent(rig, words):
    assert [NEW if message.report else CANCEL for message in rig.sent] == SENT[words]
    assert all(message.trn == rig.case().trn for message in rig.sent)


@then("the live report says:")
def report_says(rig, datatable):
    [row], [report] = rows_of(datatable), rig.arm.live.values()
    assert report.counterparty == invented(CLIENT).id
    assert ("Ebury" if report.firm_buys else "the client") == row["buyer"]
    assert (report.quantity, report.price) == (_amount(row["quantity"]), _amount(row["price"]))


@then("the live report has the execution time that was booked")
def has_the_booked_time(rig):
    assert [report.execution_time for report in rig.arm.live.values()] == [rig.events[TRADE].execution.time]
