"""A script with more than 200 traced calls, for Firefox's invoices. It writes trace.html and last.png."""

from contextlib import suppress
from os import environ

import rdp_automation as rdp

address = f"{environ['RDP_HOST']}:{environ['RDP_PORT']}"
account = {"username": environ["RDP_USERNAME"], "password": environ["RDP_PASSWORD"]}

with rdp.connect(address, trace="trace", trace_screens=True, trace_values=True, **account) as session:
    with session.step("Fill in the form"):
        session.target("Company").fill("Nordwind")
        session.target("PIN").fill("s3cret")
        session.target("Company").text()
    with session.step("Look through the invoices"):
        for _ in range(50):
            session.mouse.scroll("down", 1, x=600, y=400)
            for heading in ["Invoice", "Amount", "Status"]:
                session.locate(heading, exact=True).find()
    with session.step("Approve"), suppress(rdp.AmbiguousTargetError):
        session.screenshot(path="last.png")
        session.locate("Approve").click()

rdp.trace.write_page("trace", "trace.html")
