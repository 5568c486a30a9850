"""The base of the keywords for Robot Framework: the current session, secrets, and a screenshot after a failure."""

from __future__ import annotations

import base64
import functools
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec, TypeVar

from robot.api import logger
from robot.api.types import Secret

from ._error import RdpError
from ._generated.blocking import Session

P = ParamSpec("P")
T = TypeVar("T")
L = TypeVar("L", bound="Library")


class Library:
    ROBOT_LIBRARY_SCOPE = "GLOBAL"
    ROBOT_LIBRARY_DOC_FORMAT = "TEXT"

    def __init__(self) -> None:
        self._current: Session | None = None
        self._sessions: list[Session] = []
        self.ROBOT_LIBRARY_LISTENER = self

    def switch_session(self, session: Session) -> None:
        """Makes the keywords use a session that `Connect` has returned."""
        self._current = session

    @property
    def _session(self) -> Session:
        if self._current is None:
            raise RuntimeError("there is no session: use Connect first")
        return self._current

    def _adopt(self, session: Session) -> Session:
        self._sessions.append(session)
        self._current = session
        return session

    def _log_screen(self) -> None:
        if self._current is None:
            return
        try:
            picture = base64.b64encode(self._current.screenshot().data or b"").decode()
        except RdpError as error:
            logger.info(f"The remote screen could not be kept: {error}")
        else:
            logger.info(f'<img src="data:image/png;base64,{picture}" style="max-width: 100%">', html=True)

    def _close(self) -> None:
        """Robot calls this at the end of the run."""
        for session in self._sessions:
            session.close()


def keyword(method: Callable[Concatenate[L, P], T]) -> Callable[Concatenate[L, P], T]:
    """Puts the remote screen into the log if the keyword fails."""

    @functools.wraps(method)
    def run(library: L, /, *arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(library, *arguments, **options)
        except RdpError:
            library._log_screen()
            raise

    return run


def revealed(value: object) -> Any:
    """The text of one of Robot's secrets, which it keeps out of its logs."""
    if isinstance(value, Mapping):
        return {name: revealed(item) for name, item in value.items()}
    return value.value if isinstance(value, Secret) else value
