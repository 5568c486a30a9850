"""Prints the CPU seconds that RapidOCR takes to read an image, once it is loaded and warm.

It runs on one thread, where it wastes least, and is otherwise as it comes.
"""

import sys
import time

from rapidocr import RapidOCR
from rapidocr.utils.load_image import LoadImage

THREADS = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}

engine = RapidOCR(params={"Global.log_level": "error", **THREADS})
pixels = LoadImage()(sys.argv[1])
engine(pixels[:200, :400])
started = time.process_time()
engine(pixels)
sys.stdout.write(f"{time.process_time() - started}\n")
