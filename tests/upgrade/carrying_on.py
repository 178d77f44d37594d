"""Migrates a restored deployment and runs every process once, while ICE, BOS and the operators go on working."""

from dataclasses import dataclass

from dfo_sandbox.quantum import Quantum
from tests.upgrade import commands


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What can be seen afterwards that the deployment's servers do not keep."""

    topics: dict[str, list[bytes]]
    quantum: Quantum
    held: dict[str, dict[str, int]]
    treasury_letters: list[dict]
    reviews: list[dict]


def carry_on(deployment, story):
    quantum = _quantum_as_it_was(deployment.quantum_folder)
    deployment.run(commands.MIGRATE)

    book, legs = deployment.ice.book, story["legs"]
    book.edit(legs["corrected"]["ice"], {"customFields.Trader": "LDN-FXO-2"})
    book.edit(legs["mended"]["ice"], {"instrument.notional": legs["mended"]["notional"]})
    deployment.topics.append([(topic, key, value.encode()) for topic, key, value in story["later in BOS"]])
    deployment.run(commands.resend(legs["resent"]["ebury"]))
    deployment.run(commands.REPLAY_GATE_LETTERS)

    for command in (
        commands.POLL,
        commands.NOTIFY,
        commands.TRANSLATE,
        commands.PLACE_BROKER_DEALS,
        commands.BOOK_INSTRUMENTS,
        commands.UPLOAD,
        commands.REPORT,
    ):
        deployment.run(command)
    quantum.import_files()
    return Outcome(
        topics=deployment.topics.values(),
        quantum=quantum,
        held=deployment.run(commands.COUNT_HELD)["streams"],
        treasury_letters=deployment.run(commands.LIST_TREASURY_LETTERS)["held"],
        reviews=deployment.run(commands.LIST_REVIEWS)["cases"],
    )


def _quantum_as_it_was(folder):
    """The sandbox keeps its records in memory, so it imports once more the files that it had taken."""
    for path in list(folder.glob("taken/*.qxt")):
        path.rename(folder / path.name)
    quantum = Quantum(folder)
    quantum.import_files()
    return quantum
