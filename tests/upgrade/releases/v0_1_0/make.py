"""Writes the stored states of 0.1.0, with the code of that release. They are committed, so there is no need to.

    git worktree add --detach ../dfo-0.1.0 887aa34
    python3.11 -m venv ../dfo-0.1.0/.venv
    ../dfo-0.1.0/.venv/bin/pip install -c ../dfo-0.1.0/constraints.txt -e '../dfo-0.1.0[dev]'
    .venv/bin/python -m tests.upgrade.releases.v0_1_0.make ../dfo-0.1.0

It needs what the tests' Kafka, Postgres and sshd need, and `pg_dump`.
"""

import argparse
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from dfo_sandbox.arm import ArmServer
from dfo_sandbox.ice import Book
from tests.upgrade.deployment import PAIRINGS, open_deployment
from tests.upgrade.releases.v0_1_0.story import Clock, Story
from tests.upgrade.stored_state import StoredState
from tools.services import Postgres
from tools.services.sshd import Sshd

COMMIT = "887aa34"
HERE = Path(__file__).parent


class RecordingArm(ArmServer):
    def __init__(self):
        super().__init__()
        self.files = []

    def _submit(self, file_id, xml):
        self.files.append((file_id, xml))
        return super()._submit(file_id, xml)


def require_release(checkout):
    def git(*arguments):
        return subprocess.run(["git", "-C", checkout, *arguments], check=True, capture_output=True, text=True).stdout

    if not git("rev-parse", "HEAD").startswith(COMMIT) or git("status", "--porcelain", "--untracked-files=no"):
        raise SystemExit(f"{checkout} is not an unchanged checkout of {COMMIT}.")


def pin_migrations(checkout):
    files = sorted(checkout.glob("migrations/*/*.py"))
    lines = (f"{sha256(file.read_bytes()).hexdigest()}  {file.relative_to(checkout).as_posix()}\n" for file in files)
    (HERE / "migrations.sha256").write_text("".join(lines))


def make(pairing, checkout):
    with ExitStack() as stack:
        folder, start = Path(stack.enter_context(tempfile.TemporaryDirectory())), stack.enter_context
        clock, arm = Clock(), RecordingArm()
        servers = {"sshd": start(Sshd()), "start": start, "postgres": lambda: start(Postgres()).url, "arm": arm}
        deployment = start(open_deployment(pairing, folder, Book(zone="Europe/London", clock=clock), **servers))
        shutil.copy(checkout / "src/adapters/dfo_quantum/layout.toml", folder)
        story = Story(deployment, checkout / ".venv/bin/python", clock, on_kafka=pairing == "postgres-kafka").play()
        StoredState(HERE / pairing).save(deployment, story, arm.files)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, help=f"a checkout of {COMMIT}, installed in its .venv")
    parser.add_argument("--only", choices=PAIRINGS)
    arguments = parser.parse_args()
    checkout = arguments.checkout.resolve()
    require_release(checkout)
    pin_migrations(checkout)
    for pairing in [arguments.only] if arguments.only else PAIRINGS:
        make(pairing, checkout)


if __name__ == "__main__":
    main()
