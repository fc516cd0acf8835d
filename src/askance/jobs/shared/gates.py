"""Limits that a run must keep to, for CI."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from askance.core.summaries.common import GateSummary
from askance.errors import AskanceError


@dataclass(frozen=True)
class Gate:
    """One limit, or none. It is made before the work, so that a bad limit costs no time."""

    flag: str
    limit: float | None
    is_share: bool = True

    def __post_init__(self) -> None:
        most = 1 if self.is_share else float("inf")
        limit: Any = self.limit
        if limit is not None and not (isinstance(limit, Real) and 0 <= float(limit) <= most):
            wanted = "a share from 0 to 1, such as 0.05" if self.is_share else "0 or more"
            raise AskanceError(f"{self.flag} is {limit!r}; give {wanted}.")

    def on(self, what: str, value: float | None) -> list[GateSummary]:
        """Return this gate's entry in a summary's "gates", if it was asked for."""
        if self.limit is None:
            return []
        limit, passed = float(self.limit), False
        if value is not None:
            value = float(value)
            passed = value >= limit if self.flag.startswith("--min") else value <= limit
        return [{"flag": self.flag, "limit": limit, "what": what, "value": value, "passed": passed}]
