from typing import Literal

from attrs import frozen

type Verdict = Literal["ok", "warning", "failed", "cannot-tell"]


@frozen(kw_only=True)
class Finding:
    check: str
    verdict: Verdict
    message: str
    settings: tuple[str, ...] = ()
    """The ones to change."""


@frozen
class Question:
    """Makes the findings of one check."""

    name: str

    def ok(self, message: str) -> Finding:
        return Finding(check=self.name, verdict="ok", message=message)

    def warning(self, message: str, *settings: str) -> Finding:
        return Finding(check=self.name, verdict="warning", message=message, settings=settings)

    def failed(self, message: str, *settings: str) -> Finding:
        return Finding(check=self.name, verdict="failed", message=message, settings=settings)

    def cannot_tell(self, message: str) -> Finding:
        return Finding(check=self.name, verdict="cannot-tell", message=message)
