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
from ctypes import byref
from typing import TypeVar

from ._error import RdpError, error_from
from ._native import EMPTY, Bytes, Completion, Handle, check, library, produce, take_error

T = TypeVar("T")

# Python handles Ctrl-C only between native calls.
_SIGNAL_CHECK_MS = 100


# Queues on which nothing is outstanding, for the next blocking calls.
_idle_queues: list[int] = []


def _submit(queue: int, session: Handle | None, operation: str, parameters: Mapping[str, object]) -> int:
    attachments: list[bytes] = []

    def plain(value: object) -> object:
        if isinstance(value, (bytes, bytearray, memoryview)):
            attachments.append(bytes(value))
            return {"attachment": len(attachments) - 1}
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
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
        message = f"{operation} cannot take a {type(value).__name__}"
        raise error_from({"code": "invalid_request", "message": message})

    encoded, views = json.dumps(parameters, default=plain).encode(), None
    if attachments:
        views = (Bytes * len(attachments))(
            *(Bytes(ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p), len(data)) for data in attachments)
        )
    return produce(
        library.rdp_submit, queue, session.value if session else 0, operation.encode(), encoded, views, len(attachments)
    )


def _outcome(completion: Completion) -> Handle:
    if completion.error:
        raise take_error(completion.error)
    return Handle(completion.result, library.rdp_result_free)


def call(session: Handle | None, operation: str, parameters: Mapping[str, object], convert: Callable[[int], T]) -> T:
    """Runs an operation without holding the GIL. Freeing its queue cancels it if an exception ends the wait."""
    try:
        queue = _idle_queues.pop()
    except IndexError:
        queue = produce(library.rdp_queue_new)
    completion = Completion()
    try:
        _submit(queue, session, operation, parameters)
        while check(library.rdp_queue_next, queue, _SIGNAL_CHECK_MS, byref(completion)) == EMPTY:
            pass
        if completion.error:
            raise take_error(completion.error)
        value = convert(completion.result)
    except BaseException:
        library.rdp_queue_free(queue)
        raise
    finally:
        library.rdp_result_free(completion.result)
    _idle_queues.append(queue)
    return value


class _Pump:
    """One thread that completes the calls of every event loop."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queue = 0
        self._waiting: dict[int, Future[Handle]] = {}

    def submit(self, session: Handle | None, operation: str, parameters: Mapping[str, object]) -> Future[Handle]:
        future: Future[Handle] = Future()
        with self._lock:
            if not self._queue:
                self._queue = produce(library.rdp_queue_new)
                threading.Thread(target=self._run, name="rdp-completions", daemon=True).start()
            started = _submit(self._queue, session, operation, parameters)
            self._waiting[started] = future
        future.add_done_callback(lambda done: done.cancelled() and library.rdp_cancel(started, None))
        return future

    def _run(self) -> None:
        while True:
            self._complete_next()

    def _complete_next(self) -> None:
        completion = Completion()
        check(library.rdp_queue_next, self._queue, -1, byref(completion))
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
