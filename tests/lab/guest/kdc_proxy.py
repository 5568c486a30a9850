"""Serves the kdcproxy package over HTTPS, for the KDC that kdc.sh has started in this folder."""

import os
import ssl
import sys
from pathlib import Path
from wsgiref.simple_server import make_server

port, kdc_port = map(int, sys.argv[1:])
settings = Path("kdcproxy.conf")
settings.write_text(f"[global]\nuse_dns = false\n[LAB.TEST]\nkerberos = kerberos+tcp://127.0.0.1:{kdc_port}\n")
os.environ["KDCPROXY_CONFIG"] = str(settings)

# It reads its settings when it is imported.
import kdcproxy  # noqa: E402

tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("cert.pem", "key.pem")
server = make_server("127.0.0.1", port, kdcproxy.application)
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
