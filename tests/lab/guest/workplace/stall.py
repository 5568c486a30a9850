"""Freezes one of this user's processes after another, and most often those that work hardest."""

import contextlib
import os
import random
import signal
import subprocess
import time

LONGEST_STALL = 0.8
LONGEST_PAUSE = 0.3


def choose_process() -> int:
    listing = subprocess.check_output(["ps", "-U", str(os.getuid()), "-o", "pid=,%cpu="], text=True)
    shares = {int(pid): float(share) for pid, share in map(str.split, listing.splitlines())}
    del shares[os.getpid()]
    return random.choices(list(shares), [min(share, 10.0) + 0.01 for share in shares.values()])[0]


def main() -> None:
    while True:
        process = choose_process()
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, signal.SIGSTOP)
            time.sleep(LONGEST_STALL * random.random() ** 2)
            os.kill(process, signal.SIGCONT)
        time.sleep(LONGEST_PAUSE * random.random())


if __name__ == "__main__":
    main()
