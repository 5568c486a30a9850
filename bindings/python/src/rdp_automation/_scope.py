"""What the generated classes stand on: a session's handle, and closing it at the end of a `with` block."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TypeVar

from ._native import Handle

S = TypeVar("S")


class Group:
    """Operations on one session, and on one target in it if they have one."""

    def __init__(self, handle: Handle, target: dict[str, object] | None = None) -> None:
        self._handle = handle
        self._target = target or {}


class Scope(Group, ABC):
    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self: S) -> S:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncScope(Group, ABC):
    @abstractmethod
    async def close(self) -> None: ...

    async def __aenter__(self: S) -> S:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
