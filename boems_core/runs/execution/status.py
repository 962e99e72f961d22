"""How far a job has come."""

from dataclasses import dataclass
from typing import Literal

State = Literal["queued", "starting", "running", "stopped", "failed", "done"]


@dataclass(frozen=True)
class Status:
    state: State
    done: int
    total: int | None
    seconds: float = 0.0
    """Since the job was started, or continued."""
    seconds_left: float | None = None
    message: str = ""
    """Why it failed."""

    @property
    def active(self) -> bool:
        return self.state in ("queued", "starting", "running")

    @property
    def fraction(self) -> float:
        if self.state == "done":
            return 1.0
        return min(self.done / self.total, 1.0) if self.total else 0.0


def seconds_left(finished_at: list[float], now: float, remaining: int) -> float | None:
    """At the pace of the later half of the records, because models grow and fits slow down."""
    if len(finished_at) < 3:
        return None
    middle = (len(finished_at) - 1) // 2
    return remaining * (now - finished_at[middle]) / (len(finished_at) - 1 - middle)
