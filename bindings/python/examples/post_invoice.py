"""Posts an invoice in the lab's form, on the host that RDP_HOST, RDP_PORT, RDP_USERNAME and RDP_PASSWORD name."""

from os import environ

import rdp_automation as rdp

host = f"{environ['RDP_HOST']}:{environ.get('RDP_PORT', '3389')}"

with rdp.connect(host, username=environ["RDP_USERNAME"], password=environ["RDP_PASSWORD"]) as session:
    session.locate("New invoice").click()
    session.keyboard.type("Alpine Tools & Co. 42")
    session.locate("Post", exact=True).click()

    confirmation = session.locate("Booked for").find()
    print("The form says:", confirmation.line)
    session.screenshot(path="posted.png")
