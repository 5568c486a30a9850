"""Native results as Python values. Each converter takes a result's handle."""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import json
import types
from collections.abc import Callable
from ctypes import byref
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

from ._frame import Frame
from ._native import Bytes, Handle, check, library, produce

T = TypeVar("T")

_field_types = functools.cache(get_type_hints)


def nothing(_result: int) -> None:
    return None


def frame(result: int) -> Frame:
    return Frame(Handle(produce(library.rdp_result_frame, result), library.rdp_frame_free))


def session(kind: Callable[[Handle], T]) -> Callable[[int], T]:
    return lambda result: kind(Handle(produce(library.rdp_result_session, result), library.rdp_session_free))


def data(kind: Any, field: str | None = None) -> Callable[[int], Any]:
    def convert(result: int) -> Any:
        text = ctypes.c_char_p()
        check(library.rdp_result_json, result, byref(text))
        value = json.loads(text.value or b"")
        return _build(kind, value[field] if field else value, result)

    return convert


def _build(kind: Any, value: Any, result: int) -> Any:
    if value is None:
        return None
    if get_origin(kind) in (Union, types.UnionType):
        return _build(get_args(kind)[0], value, result)
    if get_origin(kind) is list:
        return [_build(get_args(kind)[0], item, result) for item in value]
    if kind is bytes:
        attachment = Bytes()
        check(library.rdp_result_attachment, result, value["attachment"], byref(attachment))
        return ctypes.string_at(attachment.data, attachment.length)
    if isinstance(kind, type) and (dataclasses.is_dataclass(kind) or issubclass(kind, tuple)):
        return kind(**{name: _build(inner, value[name], result) for name, inner in _field_types(kind).items()})
    return value
