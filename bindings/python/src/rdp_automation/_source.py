"""Telling a trace which line of the user's script has made a call."""

from __future__ import annotations

import inspect
from collections.abc import Mapping

_OUR_PACKAGES = ("rdp_automation", "asyncio", "contextlib")

# Looking costs as much as a click, so it is done only once some session of this process keeps a trace.
is_wanted = False


def with_source(operation: str, parameters: Mapping[str, object]) -> Mapping[str, object]:
    """The parameters with the caller's file and line, if anything is traced."""
    global is_wanted
    if operation == "connect" and parameters.get("trace"):
        is_wanted = True
    frame = inspect.currentframe() if is_wanted else None
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _OUR_PACKAGES:
        frame = frame.f_back
    if frame is None:
        return parameters
    # A file's name may have bytes that are no text.
    file = frame.f_code.co_filename.encode(errors="replace").decode()
    return {**parameters, "called_from": f"{file}:{frame.f_lineno}"}
