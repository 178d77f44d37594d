"""Topics as the files of an output folder."""

import shutil
from hashlib import sha256


class FolderTopics:
    def __init__(self, folder):
        self._folder = folder.resolve()
        self._folder.mkdir()
        self.variables = {"DFO_OUTPUT_DIR": str(self._folder)}

    def names(self):
        return sorted(path.stem for path in self._folder.glob("*.jsonl"))

    def create(self, topic):
        """Do nothing, since a file appears with its first line."""

    def append(self, messages):
        for topic, _, value in messages:
            with self._file(topic).open("ab") as file:
                file.write(value + b"\n")

    def values(self):
        return {topic: self._file(topic).read_bytes().splitlines() for topic in self.names()}

    def identities(self):
        """A copy of a file has another inode, and format version 1 knows a file by that and by its first line."""
        return {"output folder": str(self._folder)} | {
            f"id of {topic}": f"{self._file(topic).stat().st_ino}-{_first_line_digest(self._file(topic))}"
            for topic in self.names()
        }

    def save(self, state):
        shutil.copytree(self._folder, state / "topics", ignore=shutil.ignore_patterns(".*.lock"))

    def restore(self, state):
        shutil.copytree(state / "topics", self._folder, dirs_exist_ok=True)

    def _file(self, topic):
        return self._folder / f"{topic}.jsonl"


def _first_line_digest(path):
    with path.open("rb") as file:
        return sha256(file.readline()).hexdigest()[:16]
