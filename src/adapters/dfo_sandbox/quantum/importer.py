"""Imports each file whole or not at all. The real Quantum's rules are not public: these are the strictest plausible."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

_FIXED_COLUMNS = 7


class Stored(NamedTuple):
    subtype: str
    fields: dict[str, str]
    refers_to: tuple[str, ...]
    source: str


class Rejection(NamedTuple):
    file: str
    line: int
    reason: str


class _RefusedError(Exception):
    pass


class Quantum:
    """Records are named by their code in the file and their id, as in `FXDEAL:42`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name in ("errors", "taken"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        self.records: dict[str, Stored] = {}
        self.files: list[str] = []
        """Every file taken, in order."""
        self.imported: list[str] = []
        """The idempotency key of every change imported, in order."""
        self.rejections: list[Rejection] = []
        self.double_imports = 0
        """Changes that came again after they had been imported."""
        self.refuse: set[str] = set()
        """Records to reject whatever they hold, to stage a failure."""
        self._seen: set[str] = set()
        self._referrers: Counter[str] = Counter()

    def import_files(self) -> int:
        """Take every file that is there, in order of name, and move those refused to `errors`. Return how many."""
        paths = sorted(self.folder.glob("*.qxt"))
        for path in paths:
            taken = path.rename(self.folder / "taken" / path.name)
            self.files.append(path.name)
            if rejection := self._import(path.name, taken.read_bytes()):
                self.rejections.append(rejection)
                taken.rename(self.folder / "errors" / path.name)
        return len(paths)

    def _import(self, name: str, content: bytes) -> Rejection | None:
        *lines, rest = content.decode("cp1252", "replace").split("\r\n")
        rows = [line.split("\t") for line in lines]
        if rest or not rows:
            return Rejection(name, len(rows) + 1, "The file is cut short.")
        keys = [row[5] for row in rows if len(row) >= _FIXED_COLUMNS]
        self.double_imports += len(keys) - len(set(keys) - self._seen)
        undo: list[tuple[str, Stored | None]] = []
        for number, row in enumerate(rows, 1):
            try:
                record, after = self._checked(row)
            except _RefusedError as error:
                for record, before in reversed(undo):
                    self._put(record, before)
                return Rejection(name, number, str(error))
            undo.append((record, self._put(record, after)))
        self.imported += keys
        self._seen.update(keys)
        return None

    def _checked(self, row: list[str]) -> tuple[str, Stored | None]:
        if len(row) < _FIXED_COLUMNS or not all("=" in cell for cell in row[_FIXED_COLUMNS:]):
            raise _RefusedError("The line is not a record.")
        code, action, id_, subtype, needs, _, source, *cells = row
        record = f"{code}:{id_}"
        if record in self.refuse or action not in ("NEW", "AMEND", "DELETE"):
            raise _RefusedError(f"{action} of {record} is refused.")
        if (record in self.records) == (action == "NEW"):
            raise _RefusedError(f"{record} {'exists already' if action == 'NEW' else 'does not exist'}.")
        if action == "DELETE":
            if self._referrers[record]:
                raise _RefusedError(f"Other records still refer to {record}.")
            return record, None
        parts = [need.partition(":") for need in needs.split("|") if need]
        refers_to = tuple(f"{kind.upper()}:{other}" for kind, _, other in parts)
        for other in refers_to:
            if other not in self.records:
                raise _RefusedError(f"{record} needs {other}, which does not exist.")
        return record, Stored(subtype, dict(cell.partition("=")[::2] for cell in cells), refers_to, source)

    def _put(self, record: str, stored: Stored | None) -> Stored | None:
        if before := self.records.pop(record, None):
            self._referrers.subtract(before.refers_to)
        if stored:
            self.records[record] = stored
            self._referrers.update(stored.refers_to)
        return before
