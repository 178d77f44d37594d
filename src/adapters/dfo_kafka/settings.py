"""How to reach Kafka and shape its topics. Each field is a `DFO_KAFKA_*` variable."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from attrs import field, frozen

from dfo_common.addresses import is_loopback
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.validators import above_zero, must_be, one_of, require

PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
PASSWORD_MECHANISMS = ("SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN")
MECHANISMS = (*PASSWORD_MECHANISMS, "AWS_MSK_IAM", "OAUTHBEARER", "GSSAPI")
_in_range = above_zero(at_most=99_999)


def _as_options(given: object) -> dict[str, Any]:
    try:
        options = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        options = None
    if not isinstance(options, Mapping):
        raise SettingsError('DFO_KAFKA_OPTIONS must be a JSON object, such as {"compression_type": "gzip"}.')
    return dict(options)


def _hosts(servers: str) -> list[str]:
    """Raise `ValueError` unless each server is a `host:port`."""
    addresses = [urlsplit(f"//{server.strip()}") for server in servers.split(",")] if servers else []
    if "@" in servers or not all(each.hostname and each.port and not each.path for each in addresses):
        raise ValueError
    return [str(each.hostname) for each in addresses]


_servers = must_be("host:port, or several with commas between", lambda servers: not servers or _hosts(servers))


@frozen(kw_only=True)
class KafkaSettings:
    PREFIX = "DFO_KAFKA"

    bootstrap_servers: str = field(default="", validator=_servers)
    """`host:port`, or several with commas between. Empty where Kafka is not used."""
    security_protocol: str = field(default="PLAINTEXT", validator=one_of(PROTOCOLS))
    ca_file: Path | None = None
    """The authorities to trust, in place of the system's."""
    cert_file: Path | None = None
    key_file: Path | None = None
    sasl_mechanism: str = field(default="SCRAM-SHA-512", validator=one_of(MECHANISMS))
    username: str = ""
    password: str = field(default="", repr=False)
    allow_unencrypted_password: bool = False
    """Let SASL_PLAINTEXT log in to hosts other than loopback."""
    partitions: int = field(default=12, validator=_in_range)
    replication_factor: int = field(default=3, validator=_in_range)
    """Lowered to the number of brokers in a smaller cluster."""
    min_insync_replicas: int = field(default=2, validator=_in_range)
    deadline_seconds: float = field(default=20, validator=_in_range)
    """The longest that any one call may take."""
    transactional_id_prefix: str = "ebury.dfo."
    producer: str = field(default="kafka-python", validator=one_of(("kafka-python", "confluent")))
    """Or `confluent`, which is faster and needs the `fast` extra."""
    options: Any = field(factory=dict, converter=_as_options, repr=False)
    """Further kafka-python options, as a mapping or as JSON. Those that the guarantees rest on are refused."""

    def __attrs_post_init__(self) -> None:
        self._check_tls()
        self._check_login()
        if self.producer == "confluent":
            require(not self.options, self, "producer", "cannot be confluent with DFO_KAFKA_OPTIONS")
            by_password = not self.logs_in or self.sasl_mechanism in PASSWORD_MECHANISMS
            require(by_password, self, "producer", f"cannot be confluent with {self.sasl_mechanism}")
        self.require_private_login(_hosts(self.bootstrap_servers))

    @property
    def transaction_timeout_ms(self) -> int:
        """How long a crashed publisher's transaction can keep consumers waiting, if no successor ends it."""
        return max(int(self.deadline_seconds * 2_000), 30_000)

    @property
    def encrypted(self) -> bool:
        return self.security_protocol.endswith("SSL")

    @property
    def logs_in(self) -> bool:
        return self.security_protocol.startswith("SASL")

    def require_private_login(self, hosts: Iterable[str]) -> None:
        """Refuse to log in unencrypted to any of the hosts, unless it is this machine or a setting allows it."""
        if self.logs_in and not self.encrypted and not self.allow_unencrypted_password:
            proxied = self.options.get("proxy_url") or self.options.get("socks5_proxy")
            for host in hosts:
                advice = "Use SASL_SSL, or set DFO_KAFKA_ALLOW_UNENCRYPTED_PASSWORD"
                complaint = f"SASL_PLAINTEXT would log in to {host} unencrypted. {advice}"
                require(is_loopback(host) and not proxied, self, "security_protocol", complaint)

    def _check_tls(self) -> None:
        for name in ("ca_file", "cert_file", "key_file"):
            require(
                self.encrypted or not getattr(self, name), self, name, "needs the security protocol SSL or SASL_SSL"
            )
        require(self.cert_file or not self.key_file, self, "key_file", "needs DFO_KAFKA_CERT_FILE")

    def _check_login(self) -> None:
        for name in ("username", "password"):
            if not self.logs_in:
                require(not getattr(self, name), self, name, "needs a security protocol that logs in, such as SASL_SSL")
            elif self.sasl_mechanism in PASSWORD_MECHANISMS:
                require(getattr(self, name), self, name, f"is needed for {self.sasl_mechanism}")
        if self.sasl_mechanism == "AWS_MSK_IAM":
            require(self.logs_in and self.encrypted, self, "security_protocol", "must be SASL_SSL for AWS_MSK_IAM")
