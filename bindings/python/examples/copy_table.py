"""Copies a table of any length from the screen into a CSV file.

Usage: copy_table.py HEADING FILE. RDP_HOST, RDP_PORT, RDP_USERNAME and RDP_PASSWORD name the desktop.
"""

import csv
import re
import sys
from os import environ

import rdp_automation as rdp


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula. An apostrophe prevents that, and amounts need none."""
    is_amount = re.fullmatch(r"[-+]?[0-9][0-9.,]*", cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) and not is_amount else cell


heading, path = sys.argv[1:]
host = f"{environ['RDP_HOST']}:{environ.get('RDP_PORT', '3389')}"
with rdp.connect(host, username=environ["RDP_USERNAME"], password=environ["RDP_PASSWORD"]) as session:
    table = session.target(heading).table(timeout=600)

if not table.complete:
    sys.exit(f"nothing was written, since rows may be missing: {table.gap}")
# Excel needs the byte order mark to read accents.
with open(path, "w", encoding="utf-8-sig", newline="") as file:
    csv.writer(file).writerows([as_text(cell) for cell in row] for row in [table.headers, *table.rows])
print(f"Wrote {len(table.rows)} rows")
for row, column in table.doubtful:
    print(f"Check {table.headers[column]!r} in line {row + 2}, which could not be read with certainty")
