"""For each line of input, prints the nanoseconds from a click on canvas.py's square to its change."""

import sys
import time
from os import environ

import rdp_automation as rdp

host, username, password = (
    f"{environ['RDP_HOST']}:{environ['RDP_PORT']}",
    environ["RDP_USERNAME"],
    environ["RDP_PASSWORD"],
)
with rdp.connect(host, username=username, password=password, width=1920, height=1080) as session:
    for _ in sys.stdin:
        seq, started = session.frame().seq, time.perf_counter_ns()
        session.mouse.click(24, 24)
        session.wait_for_change(since=seq, region=(24, 24, 1, 1))
        print(time.perf_counter_ns() - started, flush=True)
