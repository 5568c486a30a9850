"""Prints the median nanoseconds of a click and of getting a frame. benches/src/suite/languages.rs has the method."""

import statistics
import sys
import time
from os import environ

import rdp_automation as rdp

host = f"{environ['RDP_HOST']}:{environ['RDP_PORT']}"
with rdp.connect(host, username=environ["RDP_USERNAME"], password=environ["RDP_PASSWORD"]) as session:
    for work in (lambda: session.mouse.click(800, 300), session.frame):
        times = []
        for _ in range(int(sys.argv[1])):
            time.sleep(0.002)
            work()
            started = time.perf_counter_ns()
            work()
            times.append(time.perf_counter_ns() - started)
        print(statistics.median_high(times))
