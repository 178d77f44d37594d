"""A database, its topics, and stand-ins for ICE, the ARM, Quantum and support's mail server."""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from dfo_sandbox.arm import ArmServer
from dfo_sandbox.ice import IceServer
from tests.upgrade.databases import PostgresDatabase, SqliteDatabase
from tests.upgrade.folder_topics import FolderTopics
from tests.upgrade.kafka_topics import KafkaTopics, StoredCluster
from tools.services import free_port, fresh_database

PAIRINGS = ("sqlite-folder", "postgres-kafka")
_COMMAND_SECONDS = 180


class Inbox(list):
    """The plain text of each mail."""

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        mail = message_from_bytes(envelope.content, policy=policy.default)
        self.append(mail.get_body(("plain",)).get_content())
        return "250 OK"


class Deployment:
    def __init__(self, *, folder, database, topics, sshd, ice, arm, inbox, smtp_port):
        self.folder, self.database, self.topics = folder, database, topics
        self.ice, self.arm, self.inbox = ice, arm, inbox
        self.quantum_folder = folder / "quantum"
        self.settings = {}
        """Those that name no place, and so can be stored."""
        self._places = {
            **topics.variables,
            **sshd.variables(self.quantum_folder),
            "DFO_QUANTUM_LAYOUT": str(folder / "layout.toml"),
            "DFO_DATABASE_URL": database.url,
            "DFO_ICE_URL": ice.url,
            "DFO_ICE_USERNAME": ice.username,
            "DFO_ICE_PASSWORD": ice.password,
            "DFO_ARM_URL": arm.url,
            "DFO_REFERENCE_URL": f"{arm.url}/reference",
            "DFO_SMTP_HOST": "127.0.0.1",
            "DFO_SMTP_PORT": str(smtp_port),
        }

    def identities(self):
        """Return what the product records of this machine and no other can have, by a name that any can."""
        server = "{DFO_QUANTUM_USERNAME}@{DFO_QUANTUM_HOST}:{DFO_QUANTUM_PORT}/{DFO_QUANTUM_FOLDER}"
        return {"SFTP folder": server.format_map(self._places), **self.topics.identities()}

    def run(self, command, *, status=0, **variables):
        ambient = {name: value for name, value in os.environ.items() if not name.startswith("DFO_")}
        done = subprocess.run(
            command,
            env=ambient | self.settings | self._places | variables,
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=_COMMAND_SECONDS,
        )
        words = " ".join(map(str, command))
        account = f"`{words}` ended with {done.returncode}.\n{done.stdout}{done.stderr}"
        assert done.returncode == status, account
        if "--json" not in command:
            return None
        return json.loads(done.stdout)


@contextmanager
def open_deployment(pairing, folder, book, *, sshd, start, postgres, arm=None):
    """`start` starts a server, and `postgres` returns the URL of one. Only `postgres-kafka` calls them."""
    with ExitStack() as stack:
        if pairing == "sqlite-folder":
            database, topics = SqliteDatabase(folder / "dfo.sqlite"), FolderTopics(folder / "out")
        else:
            database = PostgresDatabase(stack.enter_context(fresh_database(postgres())))
            topics = KafkaTopics(start(StoredCluster()).servers)
        inbox = Inbox()
        smtp = Controller(inbox, hostname="127.0.0.1", port=free_port(), server_hostname="localhost", ready_timeout=30)
        smtp.start()
        stack.callback(smtp.stop)
        yield Deployment(
            folder=folder,
            database=database,
            topics=topics,
            sshd=sshd,
            ice=stack.enter_context(IceServer(book)),
            arm=stack.enter_context(arm or ArmServer()),
            inbox=inbox,
            smtp_port=smtp.port,
        )
