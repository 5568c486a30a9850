"""Enters each invoice of a CSV file exactly once, however often this script is killed and started again.

Usage: enter_invoices.py FILE. RDP_HOST, RDP_PORT, RDP_USERNAME and RDP_PASSWORD name the desktop.
"""

import csv
import io
import sys
from os import environ
from pathlib import Path

import rdp_automation as rdp

COLUMNS = ["Number", "Customer", "Amount"]


def read_invoices(path: str) -> list[dict[str, str]]:
    """The whole file is checked before anything is entered."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        sys.exit(f"{path}: save it as CSV in UTF-8")
    # Where amounts have a decimal comma, Excel writes semicolons.
    reader = csv.reader(
        io.StringIO(text), delimiter=";" if ";" in text.partition("\n")[0] else ",", skipinitialspace=True
    )
    rows = [[cell.strip() for cell in row] for row in reader if "".join(row).strip()]
    headings = [heading.title() for heading in rows[0]] if rows else []
    if not set(COLUMNS) <= set(headings):
        sys.exit(f"{path}: the first line needs the headings {', '.join(COLUMNS)}, between commas or semicolons")
    invoices = [dict(zip(headings, row, strict=False)) for row in rows[1:]]
    for row, invoice in zip(rows[1:], invoices, strict=True):
        if any(row[len(headings) :]) or not all(invoice.get(column) for column in COLUMNS):
            sys.exit(f"{path}: this row does not have one value for each heading: {row}")
    if len({invoice["Number"] for invoice in invoices}) < len(invoices):
        sys.exit(f"{path}: two invoices have the same number")
    return invoices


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
