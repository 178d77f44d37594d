"""Every section of the settings. The field `b` of section `a` is `DFO_A_B`, or `b` under `[a]` in the file."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from attrs import Attribute, fields, frozen, resolve_types


@frozen
class Section:
    name: str
    path: str
    """Names an attrs class, whose module must import without any extra."""
    wired: tuple[str, ...] = ()
    """Fields that the wiring supplies, and that are no settings."""

    @property
    def kind(self) -> type:
        kind: type = resolve_name(self.path)
        return resolve_types(kind)


SECTIONS = (
    Section("database", "dfo_runner.settings.shared:DatabaseSettings"),
    Section("kafka", "dfo_kafka.settings:KafkaSettings"),
    Section("output", "dfo_runner.settings.shared:OutputSettings"),
    Section("topics", "dfo_trade_engine.events.topics:Topics"),
    Section("ice", "dfo_ice.settings:IceSettings"),
    Section("counterparties", "dfo_runner.settings.feed:CounterpartySettings"),
    Section("poll", "dfo_runner.settings.feed:PollSettings"),
    Section("mapping", "dfo_trade_engine.feed.domain.mapping.settings:MappingSettings", wired=("timezone", "rules")),
    Section("monitor", "dfo_runner.monitoring.settings:MonitorSettings"),
    Section("brake", "dfo_trade_engine.feed.domain.ledger.brake:BrakeLimits"),
    Section("trades", "dfo_trade_engine.trades.settings:TradeSettings"),
    Section("bos", "dfo_debezium.bos:BosSettings"),
    Section("entities", "dfo_trade_engine.treasury.entities.rule:EntitySettings"),
    Section("quantum", "dfo_quantum.settings:QuantumSettings"),
    Section("treasury", "dfo_trade_engine.treasury.service.settings:ServiceSettings"),
    Section("regulatory", "dfo_trade_engine.regulatory.settings:RegulatorySettings"),
    Section("arm", "dfo_arm.settings:ArmSettings"),
    Section("reference", "dfo_arm.settings:ReferenceSettings"),
    Section("notify", "dfo_trade_engine.support.settings:NotifySettings"),
    Section("smtp", "dfo_mail.settings:SmtpSettings"),
)


@frozen(eq=False)
class Option:
    section: Section
    field: Attribute[Any]

    @property
    def variable(self) -> str:
        return f"DFO_{self.section.name}_{self.field.name}".upper()

    @property
    def key(self) -> str:
        return f"{self.section.name}.{self.field.name}"


@cache
def options_in(section: Section) -> tuple[Option, ...]:
    """This imports the section's module, so a command asks only for the sections that it meets."""
    return tuple(Option(section, field) for field in fields(section.kind) if field.name not in section.wired)


def all_options() -> tuple[Option, ...]:
    return tuple(option for section in SECTIONS for option in options_in(section))


def options_of(kind: type) -> dict[str, Option]:
    [section] = [each for each in SECTIONS if each.path.endswith(f":{kind.__name__}") and each.kind is kind]
    return {option.field.name: option for option in options_in(section)}
