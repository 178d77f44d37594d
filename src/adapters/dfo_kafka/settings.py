"""How to reach Kafka and shape its topics. Each field is a `DFO_KAFKA_*` variable."""

import ipaddress
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from attrs import field, frozen

from dfo_trade_engine.errors import SettingsError

PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
PASSWORD_MECHANISMS = ("SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN")
MECHANISMS = (*PASSWORD_MECHANISMS, "AWS_MSK_IAM", "OAUTHBEARER", "GSSAPI")
_CHOICES = {"security_protocol": PROTOCOLS, "sasl_mechanism": MECHANISMS, "producer": ("kafka-python", "confluent")}


def _as_options(given: object) -> dict[str, Any]:
    try:
        options = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        options = None
    if not isinstance(options, Mapping):
        raise SettingsError('DFO_KAFKA_OPTIONS must be a JSON object, such as {"compression_type": "gzip"}.')
    return dict(options)


@frozen(kw_only=True)
class KafkaSettings:
    bootstrap_servers: str = ""
    """`host:port`, or several with commas between. Empty where Kafka is not used."""
    security_protocol: str = "PLAINTEXT"
    ca_file: Path | None = None
    """The authorities to trust, in place of the system's."""
    cert_file: Path | None = None
    key_file: Path | None = None
    sasl_mechanism: str = "SCRAM-SHA-512"
    username: str = ""
    password: str = field(default="", repr=False)
    allow_unencrypted_password: bool = False
    """Let SASL_PLAINTEXT log in to hosts other than loopback."""
    partitions: int = 12
    replication_factor: int = 3
    """Lowered to the number of brokers in a smaller cluster."""
    min_insync_replicas: int = 2
    deadline_seconds: float = 20
    """The longest that any one call may take."""
    transactional_id_prefix: str = "ebury.dfo."
    producer: str = "kafka-python"
    """Or `confluent`, which is faster and needs the `fast` extra."""
    options: Any = field(factory=dict, converter=_as_options, repr=False)
    """Further kafka-python options, as a mapping or as JSON. Those that the guarantees rest on are refused."""

    def __attrs_post_init__(self) -> None:
        for name in ("partitions", "replication_factor", "min_insync_replicas", "deadline_seconds"):
            _require(0 < getattr(self, name) < 100_000, name, "must be above 0 and below 100000")
        for name, allowed in _CHOICES.items():
            _require(getattr(self, name) in allowed, name, f"must be one of {', '.join(allowed)}")
        self._check_tls()
        self._check_login()
        if self.producer == "confluent":
            _require(not self.options, "producer", "cannot be confluent with DFO_KAFKA_OPTIONS")
            by_password = not self.logs_in or self.sasl_mechanism in PASSWORD_MECHANISMS
            _require(by_password, "producer", f"cannot be confluent with {self.sasl_mechanism}")
        servers = self.bootstrap_servers.split(",") if self.bootstrap_servers else []
        self.require_private_login([_host(server) for server in servers])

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
                _require(
                    _is_loopback(host) and not proxied,
                    "security_protocol",
                    f"SASL_PLAINTEXT would log in to {host} unencrypted. "
                    "Use SASL_SSL, or set DFO_KAFKA_ALLOW_UNENCRYPTED_PASSWORD",
                )

    def _check_tls(self) -> None:
        for name in ("ca_file", "cert_file", "key_file"):
            _require(self.encrypted or not getattr(self, name), name, "needs the security protocol SSL or SASL_SSL")
        _require(bool(self.cert_file) or not self.key_file, "key_file", "needs DFO_KAFKA_CERT_FILE")

    def _check_login(self) -> None:
        for name in ("username", "password"):
            if not self.logs_in:
                _require(not getattr(self, name), name, "needs a security protocol that logs in, such as SASL_SSL")
            elif self.sasl_mechanism in PASSWORD_MECHANISMS:
                _require(bool(getattr(self, name)), name, f"is needed for {self.sasl_mechanism}")
        if self.sasl_mechanism == "AWS_MSK_IAM":
            _require(self.security_protocol == "SASL_SSL", "security_protocol", "must be SASL_SSL for AWS_MSK_IAM")


def _require(holds: bool, name: str, complaint: str) -> None:
    if not holds:
        raise SettingsError(f"DFO_KAFKA_{name.upper()} {complaint}.")


def _host(server: str) -> str:
    # The value is not quoted back: a URL pasted here may hold a password.
    complaint = "must be host:port, or several with commas between"
    try:
        address = urlsplit(f"//{server.strip()}")
        well_formed = address.hostname and address.port and not address.path and "@" not in server
    except ValueError:
        well_formed = False
    _require(bool(well_formed), "bootstrap_servers", complaint)
    return str(address.hostname)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
