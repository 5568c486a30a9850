"""A fleet's sessions as Ray actors. An actor's name is its claim on a desktop, throughout the cluster."""

from __future__ import annotations

import hashlib
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ray
from ray import cloudpickle

from ._generated.blocking import Session
from ._workers import CLAIM_SECONDS, Ending, Options, ThreadWorker, Worker, WorkerLostError

_NAMESPACE = "rdp-automation"
# A session mostly waits.
_CPUS = 0.05


class RemoteTracebackError(Exception):
    """Holds the text of a traceback from another process."""


def _packed(value: object) -> bytes | str:
    """The pickled value, or a text that says why it cannot be pickled."""
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        return repr(error)


def _unpacked(packed: bytes | str) -> tuple[Any, Exception | None]:
    try:
        if isinstance(packed, str):
            raise TypeError(packed)
        return cloudpickle.loads(packed), None
    except Exception as error:
        return None, TypeError(f"it could not be brought back from its worker: {error}")


class _Desk:
    """Runs in the actor's process."""

    def connect(self, function: bytes, options: Options) -> bytes | str:
        try:
            self._worker = ThreadWorker(cloudpickle.loads(function))
            self._worker.connect(options)
        except Exception as error:
            return _packed(error)
        return _packed(None)

    def work(self) -> tuple[bytes | str, str]:
        _, value, error = self._worker.work()
        packed = _packed(error or value)
        traceback_text = "".join(traceback.format_exception(error)) if error else ""
        return packed, traceback_text

    def interrupt(self) -> None:
        self._worker.interrupt()


class _RayWorker:
    def __init__(self, actor_class: Any, function: bytes) -> None:
        self._actor_class = actor_class
        self._function = function
        self._actor: Any = None

    def claim(self, desktop: str) -> bool:
        try:
            name = hashlib.sha256(desktop.encode()).hexdigest()
            self._actor = self._actor_class.options(name=name, namespace=_NAMESPACE).remote()
        except ray.exceptions.ActorAlreadyExistsError:
            # Ray has no way to wait for a name.
            time.sleep(CLAIM_SECONDS)
        return self._actor is not None

    def connect(self, options: Options) -> None:
        error, unpack_error = _unpacked(ray.get(self._actor.connect.remote(self._function, options)))
        if failure := error or unpack_error:
            raise failure

    def work(self) -> Ending:
        try:
            packed, traceback_text = ray.get(self._actor.work.remote())
        except ray.exceptions.RayError as cause:
            lost = WorkerLostError("the worker died under the task, which may have done any part of its work")
            lost.__cause__ = cause
            return "uncertain", None, lost
        value, unpack_error = _unpacked(packed)
        if not traceback_text:
            return "done", value, unpack_error
        error = unpack_error or value
        error.__cause__ = RemoteTracebackError(traceback_text)
        return "failed", None, error

    def interrupt(self) -> None:
        if self._actor:
            # Closing releases what is pressed, which killing would not.
            with suppress(ray.exceptions.RayError):
                ray.get(self._actor.interrupt.remote(), timeout=5)
            ray.kill(self._actor)

    def close(self) -> None:
        if self._actor:
            ray.kill(self._actor)


def ray_workers(function: Callable[[Session], Any]) -> Callable[[], Worker]:
    if not ray.is_initialized():
        raise RuntimeError("call ray.init first, with your cluster's address")
    packed = cloudpickle.dumps(function)
    # Ray must never run a task again by itself. The second thread is for interrupting the first.
    settings = {"max_restarts": 0, "max_task_retries": 0, "max_concurrency": 2, "scheduling_strategy": "SPREAD"}
    actor_class = ray.remote(num_cpus=_CPUS, **settings)(_Desk)
    return lambda: _RayWorker(actor_class, packed)
