"""What the reference data says of the client and the instrument."""

from attrs import evolve
from pytest_bdd import given, parsers, when

from tests.features.tables import one_of
from tests.unit.regulatory.rig import CLIENT, OPTION, invented

FROM_THE_START = {
    "the client's forwards are for commercial payments": {
        CLIENT: evolve(invented(CLIENT), scope="commercial-payments")
    },
    "the option's underlying is not traded on a venue": {OPTION: evolve(invented(OPTION), scope="no-venue-underlying")},
    "the reference data lacks the option's ISIN": {OPTION: None},
    "the reference data has a mistyped LEI for the client": {
        CLIENT: evolve(invented(CLIENT), id="TEST00CLIENT00000029")
    },
}
LATER = {
    "the reference data gives the client another LEI": {CLIENT: invented(("counterparty", "another"))},
    "the option's ISIN is added to the reference data": {OPTION: invented(OPTION)},
}


@given(parsers.re(one_of("fact", FROM_THE_START)))
def reference_data_says(rig, fact):
    rig.reference.references.update(FROM_THE_START[fact])


@when(parsers.re(one_of("change", LATER)))
def reference_data_changes(rig, change):
    rig.reference.references.update(LATER[change])
    rig.run()
