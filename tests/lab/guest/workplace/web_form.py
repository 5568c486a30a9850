"""Serves forms on loopback, and keeps what is submitted. Usage: web_form.py PORT

The form at / has three fields, and the one at /controls has a control of each kind. The jobs use /invoices,
and the recipes /ledger.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import invoices

# The tests wait for the title, so it is set only when the field has the keyboard.
PAGE = b"""<!doctype html><meta charset="utf-8"><title>loading</title>
<form autocomplete="off" spellcheck="false">
  <p><label>Customer <input size="60" autofocus onfocus="document.title = 'rows'"></label>
  <p><label>City <input size="60"></label>
  <p><label>Note <input size="60"></label>
  <p><button>Post</button>
</form>
<script>
  const [form] = document.forms;
  const fields = [...form.querySelectorAll("input")];
  let count = 0;
  form.onsubmit = (event) => {
    event.preventDefault();
    fetch("/", { method: "POST", body: JSON.stringify([count++, fields.map((field) => field.value)]) });
    form.reset();
    fields[0].focus();
  };
</script>
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        if self.path in ("/controls", "/invoices", "/ledger"):
            self.wfile.write(Path(__file__).with_name(f"{self.path[1:]}.html").read_bytes())
        else:
            self.wfile.write(json.dumps(invoices.rows()).encode() if self.path == "/invoices.json" else PAGE)

    def do_POST(self) -> None:
        with open("submitted.jsonl", "ab") as submitted:
            submitted.write(self.rfile.read(int(self.headers["Content-Length"])) + b"\n")
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    open("submitted.jsonl", "w").close()
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
