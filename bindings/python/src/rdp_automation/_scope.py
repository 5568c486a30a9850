"""What the generated classes are built on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TypeVar

from . import _reply as reply
from ._calls import call, call_async
from ._frame import Frame
from ._generated.data import Event, EventKind, SessionInfo
from ._generated.errors import DeadlineError, NotConnectedError
from ._native import Handle, library, produce

S = TypeVar("S")


class Group:
    """Operations on one session."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle


class AnyLocator(Group):
    """A locator of any kind. It can also be the argument of another call, as for `within`."""

    def __init__(self, handle: Handle, kind: str, target: dict[str, object]) -> None:
        super().__init__(handle)
        self._kind = kind
        self._target = target

    def __rdp_json__(self) -> dict[str, object]:
        return {self._kind: self._target}


def _newest_frame(session: Handle) -> Frame:
    return Frame(Handle(produce(library.rdp_session_frame, session.value), library.rdp_frame_free))


class Scope(Group, ABC):
    @abstractmethod
    def close(self) -> None: ...

    def frame(self) -> Frame:
        """The newest picture of the desktop. It copies no pixels."""
        return _newest_frame(self._handle)

    def events(self, kind: EventKind | None = None, *, since: int | None = None) -> Iterator[Event]:
        """The events after number `since`, or from this call on, until the session ends."""

        def follow(seq: int) -> Iterator[Event]:
            with suppress(NotConnectedError):
                while True:
                    with suppress(DeadlineError):
                        event = call(self._handle, "wait_for_event", {"kind": kind, "since": seq}, reply.data(Event))
                        seq = event.seq
                        yield event

        return follow(_last_event(self._handle) if since is None else since)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Has the trace show the calls of a `with` block under a name."""
        call(self._handle, "begin_step", {"name": name}, lambda _: None)
        try:
            yield
        finally:
            call(self._handle, "end_step", {}, lambda _: None)

    def __enter__(self: S) -> S:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncScope(Group, ABC):
    @abstractmethod
    async def close(self) -> None: ...

    async def frame(self) -> Frame:
        """The newest picture of the desktop. It copies no pixels."""
        return _newest_frame(self._handle)

    def events(self, kind: EventKind | None = None, *, since: int | None = None) -> AsyncIterator[Event]:
        """The events after number `since`, or from this call on, until the session ends."""

        async def follow(seq: int) -> AsyncIterator[Event]:
            with suppress(NotConnectedError):
                while True:
                    with suppress(DeadlineError):
                        parameters = {"kind": kind, "since": seq}
                        event = await call_async(self._handle, "wait_for_event", parameters, reply.data(Event))
                        seq = event.seq
                        yield event

        return follow(_last_event(self._handle) if since is None else since)

    @asynccontextmanager
    async def step(self, name: str) -> AsyncIterator[None]:
        """Has the trace show the calls of an `async with` block under a name."""
        await call_async(self._handle, "begin_step", {"name": name}, lambda _: None)
        try:
            yield
        finally:
            await call_async(self._handle, "end_step", {}, lambda _: None)

    async def __aenter__(self: S) -> S:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _last_event(session: Handle) -> int:
    """It waits for nothing, so an event loop may call it too."""
    info: SessionInfo = call(session, "info", {}, reply.data(SessionInfo))
    return info.event_seq
