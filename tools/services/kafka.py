"""One Apache Kafka node in KRaft mode, run from the jars on Maven Central."""

import base64
import hashlib
import secrets
from collections.abc import Sequence
from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization
from filelock import FileLock

from tools.services.server import HOST, Server, free_port, program, run

POM = Path(__file__).with_name("pom.xml")
CACHE = Path(__file__).parents[2] / ".cache"
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"
ADVICE = (
    "Kafka needs Java 25 and Maven 3.10. Install them, "
    "or set DFO_TEST_KAFKA to the host:port of a broker, such as the one in compose.yaml."
)

PROPERTIES = """\
process.roles=broker,controller
node.id=1
log.dirs={folder}/data
controller.quorum.voters=1@{host}:{controller_port}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{host}:{port},SASL_SSL://{host}:{secure_port},CONTROLLER://{host}:{controller_port}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT

sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=\
org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location={folder}/broker.pem
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:{admin}

offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=16777216
log.cleaner.backoff.ms=1000
log.index.size.max.bytes=262144

# A killed broker cannot register again until its former session has lapsed.
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=6000
"""


class Kafka(Server):
    """`servers` is plain text and allows everything. `secure_servers` is SASL_SSL with SCRAM-SHA-512.

    There, `admin` may do anything and `restricted` only what ACLs allow. Both log in with `password`.
    """

    admin = "dfo-admin"
    restricted = "dfo-restricted"

    def __init__(self) -> None:
        super().__init__()
        self.secure_port = free_port()
        self.servers = f"{HOST}:{self.port}"
        self.secure_servers = f"{HOST}:{self.secure_port}"
        self.ca_file = self.folder / "ca.pem"
        self.password = secrets.token_hex(12)

    def prepare(self) -> Sequence[str | Path]:
        java = java_with("kafka", POM)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        self._write_keystore(authority.issue_cert(HOST))
        properties = self.folder / "server.properties"
        properties.write_text(
            PROPERTIES.format(
                folder=self.folder,
                host=HOST,
                port=self.port,
                secure_port=self.secure_port,
                controller_port=free_port(),
                admin=self.admin,
            )
        )
        cluster_id = base64.urlsafe_b64encode(secrets.token_bytes(16)).decode().rstrip("=")
        logins = [
            f"--add-scram=SCRAM-SHA-512=[name={name},password={self.password}]"
            for name in (self.admin, self.restricted)
        ]
        storage = ["format", f"--cluster-id={cluster_id}", f"--config={properties}", *logins]
        run([*java, "kafka.tools.StorageTool", *storage])
        return [*java, "kafka.Kafka", properties]

    def is_ready(self) -> bool:
        return "Kafka Server started" in self.log

    def _write_keystore(self, certificate: trustme.LeafCert) -> None:
        # Java reads only PKCS #8 keys.
        key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), password=None)
        pkcs8 = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (self.folder / "broker.pem").write_bytes(pkcs8 + certificate.cert_chain_pems[0].bytes())


def java_with(name: str, pom: Path) -> list[str]:
    """Return the start of a Java command that has the POM's jars, which are fetched once for each version of it."""
    java = program("java", ADVICE)
    jars = CACHE / f"{name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    with FileLock(CACHE / f"{name}.lock"):
        if not jars.exists():
            partial = jars.with_suffix(".partial")
            run([program("mvn", ADVICE), "-B", "-q", "-f", pom, COPY_JARS, f"-DoutputDirectory={partial}"])
            partial.rename(jars)
    return [java, "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{jars}/*"]
