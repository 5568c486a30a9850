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
Builder = Callable[[Any, int], Any]

# The library writes no space around its JSON, which `json.loads` would spend half a short reply's time looking for.
_decode = json.JSONDecoder().raw_decode


def nothing(_result: int) -> None:
    return None


def frame(result: int) -> Frame:
    return Frame(Handle(produce(library.rdp_result_frame, result), library.rdp_frame_free))


def session(kind: Callable[[Handle], T]) -> Callable[[int], T]:
    return lambda result: kind(Handle(produce(library.rdp_result_session, result), library.rdp_session_free))


@functools.cache
def data(kind: Any, field: str | None = None) -> Callable[[int], Any]:
    build = _builder(kind)

    def convert(result: int) -> Any:
        text = ctypes.c_char_p()
        check(library.rdp_result_json, result, byref(text))
        value, _ = _decode((text.value or b"").decode())
        return build(value[field] if field else value, result)

    return convert


def _attachment(value: Any, result: int) -> bytes:
    attachment = Bytes()
    check(library.rdp_result_attachment, result, value["attachment"], byref(attachment))
    return ctypes.string_at(attachment.data, attachment.length)


def _builder(kind: Any) -> Builder:
    """Works a type out once, since a snapshot has thousands of values of it."""
    if get_origin(kind) in (Union, types.UnionType):
        present = _builder(get_args(kind)[0])
        return lambda value, result: None if value is None else present(value, result)
    if get_origin(kind) is list:
        item = _builder(get_args(kind)[0])
        return lambda value, result: [item(each, result) for each in value]
    if kind is bytes:
        return _attachment
    if isinstance(kind, type) and (dataclasses.is_dataclass(kind) or issubclass(kind, tuple)):
        fields = [(name, _builder(inner)) for name, inner in get_type_hints(kind).items()]
        return lambda value, result: kind(*[build(value[name], result) for name, build in fields])
    return lambda value, _: value
