"""Will a topic keep the last event of every id, for ever?"""

from collections.abc import Iterator, Mapping

from dfo_trade_engine.feed.checking.findings import Finding, Question
from dfo_trade_engine.feed.domain.mapping.limits import MAX_EVENT_BYTES

TOPIC = Question("topic")


def check_topic(
    name: str, *, partitions: int, wanted_partitions: int, replicas: int, config: Mapping[str, str]
) -> list[Finding]:
    """`config` is Kafka's, and is empty if we may not read it."""
    findings = list(_of_config(name, replicas, config))
    if partitions != wanted_partitions:
        message = f"{name} has {partitions} partitions, not {wanted_partitions}. If it is made anew, keys will move."
        findings.append(TOPIC.warning(message, "DFO_KAFKA_PARTITIONS"))
    if replicas == 1:
        message = f"{name} has one replica, so a lost disk loses events."
        findings.append(TOPIC.warning(message, "DFO_KAFKA_REPLICATION_FACTOR"))
    if all(finding.verdict == "warning" for finding in findings):
        findings.insert(0, TOPIC.ok(f"{name} is compacted and kept for ever, in {partitions} partitions."))
    return findings


def _of_config(name: str, replicas: int, config: Mapping[str, str]) -> Iterator[Finding]:
    if not config:
        yield TOPIC.cannot_tell(f"The configuration of {name} cannot be read without the DescribeConfigs right.")
        return
    policies = {policy.strip() for policy in config["cleanup.policy"].split(",")}
    limits = [key for key in ("retention.ms", "retention.bytes") if int(config[key]) >= 0]
    if "delete" in policies and limits:
        message = f"{name} drops old events, and with them trades that are still live. Make cleanup.policy compact."
        yield TOPIC.failed(message, "cleanup.policy", *limits)
    elif "compact" not in policies:
        yield TOPIC.failed(f"{name} is not compacted, so it grows without end.", "cleanup.policy")
    if int(config["max.message.bytes"]) < MAX_EVENT_BYTES:
        message = f"{name} refuses events of {MAX_EVENT_BYTES:,} bytes, so one large leg would stop the feed."
        yield TOPIC.failed(message, "max.message.bytes")
    if config.get("unclean.leader.election.enable") == "true":
        yield TOPIC.warning(f"{name} can lose acknowledged events in an election.", "unclean.leader.election.enable")
    if replicas > 1 and int(config["min.insync.replicas"]) < 2:
        yield TOPIC.warning(f"{name} acknowledges an event that only one broker has.", "min.insync.replicas")
