"""Starting operations and waiting for their completions, blocking or with asyncio."""

from __future__ import annotations

import asyncio
import ctypes
import dataclasses
import json
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from ctypes import byref, c_uint64
from typing import TypeVar

from . import _source
from ._error import RdpError, error_from
from ._generated.data import Action
from ._native import EMPTY, Bytes, Completion, Handle, check, library, produce, take_error

T = TypeVar("T")

# Python handles Ctrl-C only between native calls.
_SIGNAL_CHECK_MS = 100
_DELIVERED = Action("delivered")


def _view_of(data: bytes) -> Bytes:
    return Bytes(ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p), len(data))


class _Queue:
    """A native queue, with the encoder and outputs for calls on it. Making those anew costs as much as a click."""

    def __init__(self) -> None:
        self.handle = produce(library.rdp_queue_new)
        self._completion = Completion()
        self._call = c_uint64()
        self._error = c_uint64()
        self._completion_out = byref(self._completion)
        self._call_out = byref(self._call)
        self._error_out = byref(self._error)
        self._encode = json.JSONEncoder(default=self._to_json).encode
        self._operation = ""
        self._attachments: list[bytes] = []

    def _to_json(self, value: object) -> object:
        if isinstance(value, (bytes, bytearray, memoryview)):
            self._attachments.append(bytes(value))
            return {"attachment": len(self._attachments) - 1}
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if hasattr(value, "__rdp_json__"):
            return value.__rdp_json__()
        if dataclasses.is_dataclass(value):
            return vars(value)
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, Sequence):
            return list(value)
        # The model makers' SDKs give their tool calls as pydantic models.
        if hasattr(value, "model_dump"):
            return value.model_dump()
        if hasattr(value, "__index__"):
            return value.__index__()
        message = f"{self._operation} cannot take a {type(value).__name__}"
        raise error_from({"code": "invalid_request", "message": message})

    def submit(self, session: Handle | None, operation: str, parameters: Mapping[str, object]) -> int:
        self._operation = operation
        attachments = self._attachments
        views = None
        try:
            encoded = self._encode(_source.with_source(operation, parameters)).encode()
            if attachments:
                views = (Bytes * len(attachments))(*map(_view_of, attachments))
            failed = library.rdp_submit(
                self.handle,
                session.value if session else 0,
                operation.encode(),
                encoded,
                views,
                len(attachments),
                self._call_out,
                self._error_out,
            )
        finally:
            attachments.clear()
        if failed:
            raise take_error(self._error.value)
        return self._call.value

    def click(self, session: Handle, x: int, y: int) -> Action:
        if library.rdp_submit_click(self.handle, session.value, x, y, self._call_out, self._error_out):
            raise take_error(self._error.value)
        return self._wait(lambda _: _DELIVERED) if self._call.value else _DELIVERED

    def call(
        self, session: Handle | None, operation: str, parameters: Mapping[str, object], convert: Callable[[int], T]
    ) -> T:
        self.submit(session, operation, parameters)
        return self._wait(convert)

    def _wait(self, convert: Callable[[int], T]) -> T:
        completion = self._completion
        try:
            while status := library.rdp_queue_next(
                self.handle, _SIGNAL_CHECK_MS, self._completion_out, self._error_out
            ):
                if status != EMPTY:
                    raise take_error(self._error.value)
            if completion.error:
                raise take_error(completion.error)
            return convert(completion.result)
        finally:
            library.rdp_result_free(completion.result)
            completion.result = 0


# Queues on which nothing is outstanding, for the next blocking calls.
_idle_queues: list[_Queue] = []


def _outcome(completion: Completion) -> Handle:
    if completion.error:
        raise take_error(completion.error)
    return Handle(completion.result, library.rdp_result_free)


def _on_a_queue(method: Callable[..., T], *arguments: object) -> T:
    """Freeing the queue cancels its call if an exception ends the wait."""
    try:
        queue = _idle_queues.pop()
    except IndexError:
        queue = _Queue()
    try:
        value = method(queue, *arguments)
    except BaseException:
        library.rdp_queue_free(queue.handle)
        raise
    _idle_queues.append(queue)
    return value


def call(session: Handle | None, operation: str, parameters: Mapping[str, object], convert: Callable[[int], T]) -> T:
    """Runs an operation without holding the GIL."""
    value: T = _on_a_queue(_Queue.call, session, operation, parameters, convert)
    return value


def click(session: Handle, x: int, y: int) -> Action:
    """`mouse.click` with its defaults, for which JSON would cost several times the click."""
    if _source.is_wanted:
        return call(session, "mouse.click", {"x": x, "y": y}, lambda _: _DELIVERED)
    return _on_a_queue(_Queue.click, session, x, y)


class _Pump:
    """One thread that completes the calls of every event loop."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queue: _Queue | None = None
        self._waiting: dict[int, Future[Handle]] = {}

    def submit(self, session: Handle | None, operation: str, parameters: Mapping[str, object]) -> Future[Handle]:
        future: Future[Handle] = Future()
        with self._lock:
            if not self._queue:
                self._queue = _Queue()
                threading.Thread(target=self._run, args=[self._queue], name="rdp-completions", daemon=True).start()
            started = self._queue.submit(session, operation, parameters)
            self._waiting[started] = future
        future.add_done_callback(lambda done: done.cancelled() and library.rdp_cancel(started, None))
        return future

    def _run(self, queue: _Queue) -> None:
        while True:
            self._complete_next(queue)

    def _complete_next(self, queue: _Queue) -> None:
        completion = Completion()
        check(library.rdp_queue_next, queue.handle, -1, byref(completion))
        with self._lock:
            # Ctrl-C can come between a call's start and its entry here.
            future = self._waiting.pop(completion.call, None) or Future()
        is_wanted = future.set_running_or_notify_cancel()
        try:
            result = _outcome(completion)
            if is_wanted:
                future.set_result(result)
        except RdpError as error:
            if is_wanted:
                future.set_exception(error)


_pump = _Pump()


def submit(session: Handle | None, operation: str, parameters: Mapping[str, object]) -> Future[Handle]:
    """Starts an operation, whose result can be waited for without ever waking up."""
    return _pump.submit(session, operation, parameters)


async def call_async(
    session: Handle | None, operation: str, parameters: Mapping[str, object], convert: Callable[[int], T]
) -> T:
    """Runs an operation without blocking the event loop."""
    result = await asyncio.wrap_future(submit(session, operation, parameters))
    return convert(result.value)
