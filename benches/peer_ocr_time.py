"""Prints the CPU seconds that faster-paddle's tiny models take to read an image, once they are loaded and warm.

It runs on one thread, where it wastes least, and sees a screen at its full size.
"""

import sys
import time
from pathlib import Path

from faster_paddle import OcrEngine

engine = OcrEngine(model_size="tiny", threads=1, det_max_side=1920)
picture = Path(sys.argv[1]).read_bytes()
engine.ocr(picture)
started = time.process_time()
engine.ocr(picture)
sys.stdout.write(f"{time.process_time() - started}\n")
