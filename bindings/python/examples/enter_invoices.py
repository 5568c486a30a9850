"""Enters each invoice of a CSV file exactly once, however often this script is killed and started again.

Usage: enter_invoices.py FILE. RDP_HOST, RDP_PORT, RDP_USERNAME and RDP_PASSWORD name the desktop.
"""

import csv
import sys
from os import environ

import rdp_automation as rdp

COLUMNS = ["Number", "Customer", "Amount"]


def read_invoices(path: str) -> list[dict[str, str]]:
    """The whole file is checked before anything is entered."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = [[cell.strip() for cell in row] for row in csv.reader(file) if any(row)]
    if rows[:1] != [COLUMNS]:
        sys.exit(f"{path}: the first line has to be {','.join(COLUMNS)}")
    for row in rows[1:]:
        if len(row) != len(COLUMNS) or not all(row):
            sys.exit(f"{path}: this row needs {len(COLUMNS)} values: {row}")
    if len({row[0] for row in rows}) < len(rows):
        sys.exit(f"{path}: two invoices have the same number")
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows[1:]]


def is_booked(session: rdp.Session, number: str) -> bool:
    """Only the program knows whether a click arrived before a crash, so it is asked."""
    # It takes its input in order. Once it has cleared the form, no earlier click is on its way and no answer is old.
    session.target("Clear").click()
    session.locate("Ready for an invoice").expect()
    session.target("Number").fill(number)
    session.target("Look up").click()
    answers = {"booked": session.locate("Booked already"), "new": session.locate("Not in the ledger")}
    return session.wait_for_any(answers).name == "booked"


def post(session: rdp.Session, invoice: dict[str, str]) -> None:
    """A failure ends the script. The click is never repeated without asking again."""
    session.target("Customer").fill(invoice["Customer"])
    session.target("Amount").fill(invoice["Amount"])
    session.target("Post").click()
    session.locate("Booked just now").expect()


invoices = read_invoices(sys.argv[1])
host = f"{environ['RDP_HOST']}:{environ.get('RDP_PORT', '3389')}"
with rdp.connect(host, username=environ["RDP_USERNAME"], password=environ["RDP_PASSWORD"]) as session:
    session.set_default_timeout(30)
    for invoice in invoices:
        if is_booked(session, invoice["Number"]):
            print(invoice["Number"], "was booked before", flush=True)
        else:
            post(session, invoice)
            print(invoice["Number"], "is booked", flush=True)
