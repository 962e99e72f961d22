"""Decides whose task a free worker takes: that of the job which has lately had the least of the workers."""

import threading
import time
from collections import deque
from collections.abc import Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

_HALF_LIFE_SECONDS = 5.0
_LINGER_SECONDS = 0.25


@dataclass(eq=False)
class Account:
    waiting: deque["Ticket"] = field(default_factory=deque)
    running: int = 0
    seconds: float = 0.0
    charged_at: float = 0.0

    @property
    def usage(self) -> float:
        return self.seconds * 0.5 ** ((time.monotonic() - self.charged_at) / _HALF_LIFE_SECONDS)


@dataclass(frozen=True)
class Ticket:
    account: Account
    payload: bytes
    future: Future[Any] = field(default_factory=Future)


class FairQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._accounts: WeakKeyDictionary[Hashable, Account] = WeakKeyDictionary()
        self.closed = False

    def put(self, job: Hashable, payload: bytes) -> Future[Any]:
        with self._changed:
            ticket = Ticket(self._accounts.setdefault(job, Account()), payload)
            ticket.account.waiting.append(ticket)
            self._changed.notify_all()
        return ticket.future

    def take(self, last_served: Account | None = None) -> Ticket | None:
        """Waits for a task. None means that the queue is closed."""
        with self._changed:
            if last_served and self._is_owed(last_served):
                # A search thinks between two short fits, and would lose its worker to a long task each time.
                self._changed.wait_for(lambda: last_served.waiting or self.closed, _LINGER_SECONDS)
            while not self.closed:
                if accounts := self._with_work():
                    account = min(accounts, key=lambda account: (account.running, account.usage))
                    account.running += 1
                    return account.waiting.popleft()
                self._changed.wait()
        return None

    def charge(self, account: Account, seconds: float) -> None:
        with self._changed:
            account.running -= 1
            account.seconds, account.charged_at = account.usage + seconds, time.monotonic()

    def counts(self) -> tuple[int, int]:
        """How many tasks are running, and how many waiting."""
        with self._changed:
            waiting = sum(len(account.waiting) for account in self._with_work())
            return sum(account.running for account in self._accounts.values()), waiting

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def _with_work(self) -> list[Account]:
        accounts = list(self._accounts.values())
        for account in accounts:
            while account.waiting and account.waiting[0].future.cancelled():
                account.waiting.popleft()
        return [account for account in accounts if account.waiting]

    def _is_owed(self, account: Account) -> bool:
        rivals = self._with_work()
        return bool(rivals) and not account.running and all(r.usage > 2 * account.usage for r in rivals)
