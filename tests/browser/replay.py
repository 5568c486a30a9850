"""Runs a recorded script as it is, on a desktop of another size. Usage: replay.py SCRIPT WIDTH HEIGHT HAS_AGENT"""

import runpy
import sys

import rdp_automation as rdp

script, width, height, has_agent = sys.argv[1:]
connect = rdp.connect


def connect_otherwise(host, **options):
    session = connect(host, **{**options, "width": int(width), "height": int(height)})
    if has_agent == "true":
        session.agent.start(launch=False)
    return session


rdp.connect = connect_otherwise
runpy.run_path(script, run_name="__main__")
