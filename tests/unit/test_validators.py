import pytest
from attrs import field, fields, frozen

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.validators import above_zero, between, must_be, one_of, time_zone


@frozen(kw_only=True)
class Desk:
    PREFIX = "DFO_DESK"

    seats: int | None = field(default=None, validator=between(1, 9))
    seconds: float = field(default=1, validator=above_zero(at_most=60))
    side: str = field(default="buy", validator=one_of(("buy", "sell")))
    zone: str = field(default="UTC", validator=time_zone)
    pin: str = field(default="1", validator=must_be("digits", int))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"seats": 10}, "DFO_DESK_SEATS must be from 1 to 9, not 10."),
        ({"seconds": 0}, "DFO_DESK_SECONDS must be above 0 and at most 60, not 0."),
        ({"seconds": float("nan")}, "DFO_DESK_SECONDS must be above 0 and at most 60, not nan."),
        ({"side": "hold"}, "DFO_DESK_SIDE must be one of buy, sell."),
        ({"zone": "Europe"}, "DFO_DESK_ZONE must be an IANA time zone such as Europe/London or UTC, not 'Europe'."),
        ({"pin": "s3cret"}, "DFO_DESK_PIN must be digits."),
    ],
)
def test_a_wrong_value_names_its_variable_and_no_other_error_trails_it(wrong, message):
    with pytest.raises(SettingsError) as raised:
        Desk(**wrong)
    assert (str(raised.value), raised.value.__context__) == (message, None)


def test_the_bounds_pass_and_an_optional_setting_may_be_absent():
    assert [Desk(seats=seats, seconds=60).seats for seats in (1, 9, None)] == [1, 9, None]


def test_a_field_checked_alone_is_named_for_the_loader_to_label():
    seats = fields(Desk).seats
    with pytest.raises(SettingsError, match=r"^seats must be from 1 to 9"):
        seats.validator(None, seats, 0)
