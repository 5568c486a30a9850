"""Frames, whose pixels stay where the library has them."""

from __future__ import annotations

import ctypes
import struct
import time
import zlib
from typing import TYPE_CHECKING, Any

from ._generated.data import Rect
from ._native import FrameInfo, Handle, check, library, produce

if TYPE_CHECKING:
    from PIL.Image import Image

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_BIT_DEPTH = 8
_PNG_COLOUR_TYPE_RGBA = 6
_PNG_NO_FILTER = b"\0"


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    length = struct.pack(">I", len(data))
    checksum = struct.pack(">I", zlib.crc32(kind + data))
    return length + kind + data + checksum


class Frame:
    """A picture of the desktop. It never changes, and it outlives its session.

    Attributes:
        width: The width in pixels.
        height: The height in pixels.
        seq: Goes up by one each time pixels change.
        damage: Boxes around what changed since the frame before, or since the one that `wait_for_change` was given.
    """

    def __init__(self, handle: Handle) -> None:
        info = FrameInfo(ctypes.sizeof(FrameInfo))
        check(library.rdp_frame_read, handle.value, ctypes.byref(info))
        self.width: int = info.width
        self.height: int = info.height
        self.seq: int = info.seq
        self.damage: list[Rect] = [Rect(*box) for box in info.damage[: info.damage_count]]
        self._handle = handle
        self._address: int = info.pixels
        self._appeared: float = time.monotonic() - info.age_seconds

    @property
    def pixels(self) -> memoryview:
        """Opaque RGBA, top row first: a read-only view, not a copy, which keeps the frame alive."""
        array = (ctypes.c_ubyte * (self.width * self.height * 4)).from_address(self._address)
        vars(array)["owner"] = self._handle
        return memoryview(array).cast("B").toreadonly()

    @property
    def hash(self) -> str:
        """A hash of the size and pixels, as 16 hexadecimal digits. It is not cryptographic."""
        return f"{produce(library.rdp_frame_hash, self._handle.value):016x}"

    @property
    def age(self) -> float:
        """How many seconds ago this picture appeared."""
        return time.monotonic() - self._appeared

    @property
    def __array_interface__(self) -> dict[str, Any]:
        """Lets `numpy.asarray(frame)` give a read-only array of height by width by 4, without a copy."""
        return {"version": 3, "shape": (self.height, self.width, 4), "typestr": "|u1", "data": (self._address, True)}

    def to_image(self) -> Image:
        """The picture for Pillow, which has to be installed. Pillow copies the pixels only if you change them."""
        from PIL import Image

        pixels: Any = self.pixels
        return Image.frombuffer("RGBA", (self.width, self.height), pixels, "raw", "RGBA", 0, 1)

    def _repr_png_(self) -> bytes:
        """What a notebook shows, with or without Pillow."""
        pixels = self.pixels
        stride = self.width * 4
        rows = b"".join(_PNG_NO_FILTER + pixels[start : start + stride] for start in range(0, len(pixels), stride))
        # The three pad bytes are zeros, which choose the default compression, filtering and interlacing.
        header = struct.pack(">IIBBxxx", self.width, self.height, _PNG_BIT_DEPTH, _PNG_COLOUR_TYPE_RGBA)
        chunks = [_png_chunk(b"IHDR", header), _png_chunk(b"IDAT", zlib.compress(rows, 3)), _png_chunk(b"IEND", b"")]
        return _PNG_SIGNATURE + b"".join(chunks)

    def __repr__(self) -> str:
        return f"Frame({self.width}x{self.height}, seq={self.seq})"
