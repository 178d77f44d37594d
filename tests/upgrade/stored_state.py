"""One stored state: a folder that holds a stopped deployment, and what the systems around it held then."""

import json
import re
import shutil
from decimal import Decimal
from pathlib import Path

import httpx
import msgspec

from dfo_sandbox.ice import Counterparty
from tests.upgrade.json_lines import read_lines, write_lines

RELEASES = Path(__file__).with_name("releases")
_PLACEHOLDER = re.compile(r"<<(.+?)>>")
_encode_leg = msgspec.json.Encoder(decimal_format="number").encode


class StoredState:
    def __init__(self, folder):
        self.folder = folder
        self.pairing = folder.name
        self.name = f"{folder.parent.name}-{folder.name}"

    @classmethod
    def all(cls):
        return [cls(path.parent) for path in sorted(RELEASES.glob("*/*/database.sql"))]

    @property
    def story(self):
        """Which leg or record plays each part, what happens after the upgrade, and what Quantum should end with."""
        return json.loads((self.folder / "story.json").read_bytes())

    @property
    def settings(self):
        return json.loads((self.folder / "settings.json").read_bytes())

    @property
    def script(self):
        """The database as SQL, with a placeholder for each of the deployment's identities."""
        return (self.folder / "database.sql").read_bytes().decode()

    def save(self, deployment, story, arm_files):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        identities, book = deployment.identities(), deployment.ice.book
        deployment.topics.save(self.folder)
        (self.folder / "database.sql").write_bytes(_generalised(deployment.database.dump(), identities).encode())
        shutil.copytree(deployment.quantum_folder, self.folder / "quantum")
        _rewrite_receipts(self.folder / "quantum", lambda text: _generalised(text, identities))
        shutil.copy(deployment.folder / "layout.toml", self.folder)
        (self.folder / "ice-legs.jsonl").write_bytes(b"".join(_encode_leg(leg) + b"\n" for leg in book.legs()))
        parties = [{"name": x.name, "external_id": x.external_id, "type": x.type} for x in book.counterparties()]
        write_lines(self.folder / "ice-counterparties.jsonl", parties)
        write_lines(self.folder / "arm-files.jsonl", [{"id": id_, "xml": xml.decode()} for id_, xml in arm_files])
        for name, content in (("settings", deployment.settings), ("story", story)):
            (self.folder / f"{name}.json").write_text(json.dumps(content, indent=1) + "\n")

    def restore(self, deployment):
        deployment.settings = self.settings
        deployment.topics.restore(self.folder)
        identities, book = deployment.identities(), deployment.ice.book
        deployment.database.load(_localised(self.script, identities))
        shutil.copytree(self.folder / "quantum", deployment.quantum_folder)
        (deployment.quantum_folder / "errors").mkdir(exist_ok=True)  # Git keeps no empty folder.
        _rewrite_receipts(deployment.quantum_folder, lambda text: _localised(text, identities))
        shutil.copy(self.folder / "layout.toml", deployment.folder)
        legs = (self.folder / "ice-legs.jsonl").read_bytes().splitlines()
        book.load(json.loads(leg, parse_float=Decimal) for leg in legs)
        for party in read_lines(self.folder / "ice-counterparties.jsonl"):
            book.add_counterparty(Counterparty(**party))
        with httpx.Client(base_url=deployment.arm.url, trust_env=False) as arm:
            for file in read_lines(self.folder / "arm-files.jsonl"):
                arm.put(f"/files/{file['id']}", content=file["xml"].encode()).raise_for_status()


def _generalised(text, identities):
    assert not _PLACEHOLDER.search(text)
    for name, value in identities.items():
        text = text.replace(value, f"<<{name}>>")
    return text


def _localised(text, identities):
    return _PLACEHOLDER.sub(lambda found: identities[found[1]], text)


def _rewrite_receipts(quantum_folder, rewrite):
    for receipt in quantum_folder.glob("dfo-receipts/*.json"):
        receipt.write_bytes(rewrite(receipt.read_bytes().decode()).encode())
