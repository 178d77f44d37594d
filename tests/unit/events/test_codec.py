import pytest
from jsonschema import Draft202012Validator

from dfo_trade_engine import InputError
from dfo_trade_engine.events.codec import UnknownSchemaError, decode, encode
from dfo_trade_engine.events.exact_json import dumps, loads
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.testing.builders import ABSENT, changed
from tests.unit.events import schemas

UPDATE = {
    "schemaVersion": 1,
    "id": "EBFX12345678001",
    "version": 3,
    "idempotencyKey": "EBFX12345678001:3",
    "status": "active",
    "creationTime": "2023-07-13T13:04:59Z",
    "lastUpdateTime": "2023-07-31T14:50:53Z",
    "ebury": {"client": {"id": "EBPCLI12345"}, "liquidityProvider": None, "tradeCode": "EBFX12345678", "portfolio": {}},
    "ice": {"tradeLegId": 57156229002, "lastUpdateTime": "2023-07-31T14:50:53Z", "instrument": {"strike": "1.0825"}},
}
MALFORMED = [
    {"id": None},
    {"version": "3"},
    {"version": True},
    {"status": "cancelled"},
    {"lastUpdateTime": "2023-07-31T14:50:53"},
    {"lastUpdateTime": 5},
    {"ebury": None},
    {"ebury__client": "EBPCLI12345"},
    {"ebury__tradeCode": ABSENT},
    {"ice": []},
    {"ice__tradeLegId": ABSENT},
    {"ice__tradeLegId": "57156229002"},
    {"ice__lastUpdateTime": ABSENT},
    {"schemaVersion": ABSENT},
]


def test_documented_event_is_read_and_written_back_unchanged():
    schemas.check(dumps(UPDATE), schemas.UPDATE)
    assert loads(encode(decode(dumps(UPDATE), IceTradeUpdate))) == UPDATE


def test_keys_added_by_a_later_release_are_ignored():
    later = dumps(changed(UPDATE, novelty=1, ebury__novelty=2))
    schemas.check(later, schemas.UPDATE)
    assert decode(later, IceTradeUpdate) == decode(dumps(UPDATE), IceTradeUpdate)


def test_later_schema_version_is_told_apart_from_junk():
    with pytest.raises(UnknownSchemaError, match="schemaVersion 1, not 2"):
        decode(dumps(changed(UPDATE, schemaVersion=2)), IceTradeUpdate)


@pytest.mark.parametrize("changes", MALFORMED, ids=lambda changes: next(iter(changes)))
def test_codec_and_schema_both_refuse_a_malformed_event(changes):
    event = changed(UPDATE, **changes)
    assert not schemas.validator(schemas.UPDATE).is_valid(event)
    with pytest.raises(InputError, match=r"\ANot a valid IceTradeUpdate: .+\Z"):
        decode(dumps(event), IceTradeUpdate)


@pytest.mark.parametrize(
    "value",
    [b"", b"{", b"[]", b"null", b"\xff\xfe\xfd", b"[" * 100_000, b"9" * 5_000],
    ids=lambda value: repr(value[:4]),
)
def test_bytes_that_are_no_event_are_an_input_error(value):
    with pytest.raises(InputError):
        decode(value, IceTradeUpdate)


@pytest.mark.parametrize("name", [schemas.UPDATE, schemas.FAILURE])
def test_schema_is_valid_json_schema(name):
    Draft202012Validator.check_schema(schemas.validator(name).schema)


@pytest.mark.parametrize(
    "changes",
    [
        {"status": "replaced"},
        {"replacedBy": "EBFX12345678002"},
        {"ebury__client": None},
        {"ebury__liquidityProvider": {"name": "Meridian Bank", "id": None}},
        {"ice__instrument__strike": 1},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_schema_refuses_an_event_that_breaks_the_contract(changes):
    assert not schemas.validator(schemas.UPDATE).is_valid(changed(UPDATE, **changes))
