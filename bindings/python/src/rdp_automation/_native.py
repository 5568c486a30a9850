"""The C library: finding it, its signatures, and its errors as exceptions."""

from __future__ import annotations

import ctypes
import json
import os
import sys
from collections.abc import Callable
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from ._error import RdpError, error_from

ABI_VERSION = 1
FAILED = 1
EMPTY = 2


class Bytes(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("length", c_size_t))


class Completion(ctypes.Structure):
    _fields_ = (("call", c_uint64), ("result", c_uint64), ("error", c_uint64))


class ErrorInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("code", c_char_p),
        ("message", c_char_p),
        ("hint", c_char_p),
        ("delivery", c_char_p),
        ("json", c_char_p),
        ("safe_to_retry", c_bool),
    )


class FrameInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("pixels", c_void_p),
        ("width", c_uint32),
        ("height", c_uint32),
        ("seq", c_uint64),
        ("age_seconds", c_double),
        ("damage", POINTER(c_uint32 * 4)),
        ("damage_count", c_size_t),
    )


_OUT = POINTER(c_uint64)
_SIGNATURES: dict[str, list[Any]] = {
    "rdp_check_abi": [c_uint32, _OUT],
    "rdp_queue_new": [_OUT, _OUT],
    "rdp_submit": [c_uint64, c_uint64, c_char_p, c_char_p, POINTER(Bytes), c_size_t, _OUT, _OUT],
    "rdp_submit_click": [c_uint64, c_uint64, c_int32, c_int32, _OUT, _OUT],
    "rdp_cancel": [c_uint64, _OUT],
    "rdp_queue_next": [c_uint64, c_int32, POINTER(Completion), _OUT],
    "rdp_result_json": [c_uint64, POINTER(c_char_p), _OUT],
    "rdp_result_attachment": [c_uint64, c_size_t, POINTER(Bytes), _OUT],
    "rdp_result_frame": [c_uint64, _OUT, _OUT],
    "rdp_result_session": [c_uint64, _OUT, _OUT],
    "rdp_session_frame": [c_uint64, _OUT, _OUT],
    "rdp_frame_read": [c_uint64, POINTER(FrameInfo), _OUT],
    "rdp_frame_hash": [c_uint64, _OUT, _OUT],
    "rdp_error_read": [c_uint64, POINTER(ErrorInfo)],
    **{f"rdp_{kind}_free": [c_uint64] for kind in ("session", "frame", "result", "error", "queue")},
}


def _load() -> ctypes.CDLL:
    name = {"win32": "rdp.dll", "darwin": "librdp.dylib"}.get(sys.platform, "librdp.so")
    path = os.environ.get("RDP_LIBRARY") or str(Path(__file__).with_name(name))
    try:
        loaded = ctypes.CDLL(path)
    except OSError as cause:
        raise ImportError(f"could not load {path}: install the package with pip, or set RDP_LIBRARY") from cause
    for function, arguments in _SIGNATURES.items():
        getattr(loaded, function).argtypes = arguments
    return loaded


library = _load()


def take_error(handle: int) -> RdpError:
    """Turns an error handle into an exception, and frees it."""
    info = ErrorInfo(ctypes.sizeof(ErrorInfo))
    library.rdp_error_read(handle, byref(info))
    error = error_from(json.loads(info.json))
    library.rdp_error_free(handle)
    return error


def check(function: Callable[..., int], *arguments: object) -> int:
    """Calls a function whose last argument receives an error, and raises that."""
    error = c_uint64()
    status = function(*arguments, byref(error))
    if status == FAILED:
        raise take_error(error.value)
    return status


def produce(function: Callable[..., int], *arguments: object) -> int:
    """Calls a function that gives one 64-bit value."""
    value = c_uint64()
    check(function, *arguments, byref(value))
    return value.value


class Handle:
    """Frees a native handle when the last reference to this goes."""

    def __init__(self, value: int, free: Callable[[int], int]) -> None:
        self.value = value
        self._free = free

    def __del__(self) -> None:
        self._free(self.value)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a session or frame belongs to one process, and cannot be copied or pickled")


check(library.rdp_check_abi, ABI_VERSION)
