"""The base of every exception."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._generated.data import Delivery


class RdpError(Exception):
    """A failure: its cause, what to do about it, and whether the action reached the remote side.

    Attributes:
        code: A stable name such as `authentication_failed`.
        message: The cause, for people.
        hint: What to do about it.
        details: Facts for programs, such as the candidates of an ambiguous target.
        delivery: How far the action got.
        safe_to_retry: Whether repeating the call cannot apply anything twice.
    """

    code: str = "internal_error"
    message: str = ""
    hint: str | None = None
    details: Mapping[str, Any] = {}
    delivery: Delivery = "not_delivered"
    safe_to_retry: bool = True

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, vars(self)


def error_from(fields: Mapping[str, Any]) -> RdpError:
    """The exception for an error's JSON."""
    kind = next((kind for kind in RdpError.__subclasses__() if kind.code == fields["code"]), RdpError)
    summary = ". ".join(filter(None, [fields["message"], fields.get("hint")]))
    call_log = fields.get("details", {}).get("call_log", [])
    error = kind("\n  ".join([summary, *call_log]))
    vars(error).update(fields)
    return error
