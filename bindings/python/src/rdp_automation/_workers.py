"""What holds one desktop for one task of a fleet."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Literal, Protocol

from ._generated.blocking import Session, connect

Options = dict[str, Any]
Ending = tuple[Literal["done", "failed", "uncertain"], Any, BaseException | None]
CLAIM_SECONDS = 0.5

_claimed: set[str] = set()
_claims = threading.Condition()


class WorkerLostError(Exception):
    """The process or node that ran a task has gone, so how far the task got is not known."""


class Worker(Protocol):
    def claim(self, desktop: str) -> bool:
        """Takes the desktop until `close`, or gives up after a moment because another task has it."""

    def connect(self, options: Options) -> None: ...

    def work(self) -> Ending: ...

    def interrupt(self) -> None:
        """Closes the session under the task. Any thread may call it."""

    def close(self) -> None: ...


class ThreadWorker:
    def __init__(self, function: Callable[[Session], Any]) -> None:
        self._function = function
        self._desktop: str | None = None
        self._session: Session | None = None

    def claim(self, desktop: str) -> bool:
        with _claims:
            if _claims.wait_for(lambda: desktop not in _claimed, CLAIM_SECONDS):
                _claimed.add(desktop)
                self._desktop = desktop
        return self._desktop is not None

    def connect(self, options: Options) -> None:
        self._session = connect(**options)

    def work(self) -> Ending:
        assert self._session is not None
        with self._session as session:
            try:
                return "done", self._function(session), None
            # A function's sys.exit must not take the other hosts' reports with it.
            except BaseException as error:
                return "failed", None, error

    def interrupt(self) -> None:
        if self._session:
            self._session.close()

    def close(self) -> None:
        self.interrupt()
        with _claims:
            _claimed.discard(self._desktop or "")
            _claims.notify_all()
