"""Serves the lab's control socket. Each connection owns one desktop, which ends with it.

A request is a line of JSON, followed by `length` bytes of input. A reply has the same form.
"""

import json
import os
import socketserver
import traceback
from typing import Any

import desktops

SOCKET = "/run/lab.sock"


class Control(socketserver.StreamRequestHandler):
    desktop: desktops.Desktop | None = None

    def handle(self) -> None:
        try:
            for line in self.rfile:
                request = json.loads(line)
                try:
                    reply, output = self.answer(request, self.rfile.read(request.pop("length")))
                except Exception:
                    reply, output = {"failure": traceback.format_exc()}, b""
                self.wfile.write(json.dumps(reply | {"length": len(output)}).encode() + b"\n" + output)
        finally:
            if self.desktop:
                self.desktop.stop()

    def answer(self, request: dict[str, Any], data: bytes) -> tuple[dict[str, Any], bytes]:
        if self.desktop is None:
            self.desktop = desktops.KINDS[request.pop("server")]()
            return self.desktop.start(**request), b""
        if "command" in request:
            return {}, self.desktop.run(request["command"], data, request["as_root"])
        self.desktop.renew_certificate()
        return {}, b""


def main() -> None:
    desktops.prepare()
    server = socketserver.ThreadingUnixStreamServer(SOCKET, Control)
    os.chmod(SOCKET, 0o777)
    if os.fork() == 0:
        os.setsid()
        log = os.open("/var/log/supervisor.log", os.O_RDWR | os.O_CREAT, 0o644)
        for stream in range(3):
            os.dup2(log, stream)
        server.serve_forever()


if __name__ == "__main__":
    main()
