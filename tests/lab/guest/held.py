"""Prints the key codes and mouse buttons that the X server has down, as a JSON list."""

import ctypes
import json

x11 = ctypes.CDLL("libX11.so.6")
x11.XOpenDisplay.restype = ctypes.c_void_p
x11.XDefaultRootWindow.restype = ctypes.c_ulong
display = ctypes.c_void_p(x11.XOpenDisplay(None))

keys = (ctypes.c_ubyte * 32)()
x11.XQueryKeymap(display, keys)
mask = ctypes.c_uint()
unused = [ctypes.byref(ctypes.c_ulong()) for _ in range(6)]
x11.XQueryPointer(display, ctypes.c_ulong(x11.XDefaultRootWindow(display)), *unused, ctypes.byref(mask))

down = [f"key {code}" for code in range(256) if keys[code // 8] >> code % 8 & 1]
print(json.dumps(down + [f"button {number}" for number in (1, 2, 3) if mask.value >> (7 + number) & 1]))
