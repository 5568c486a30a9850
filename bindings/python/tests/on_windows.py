"""What is different for a caller on Windows. tests/e2e/lab/shipped/windows.rs runs this under Wine, and judges it."""

import os
import sys
from pathlib import Path

import rdp_automation as rdp

FOLDER = Path("Belege für März").absolute()
ACCOUNT = {"username": os.environ["RDP_USERNAME"], "password": os.environ["RDP_PASSWORD"]}


def drives(session):
    (FOLDER / "Größe 1.txt").write_text("von Windows", encoding="utf-8")
    session.agent.start()
    script = "cd thinclient_drives/belege && cat 'Größe 1.txt' >~/read && mkdir 'neu é' && echo zurück >'neu é/ä b.txt'"
    assert session.run(script).exit_code == 0
    assert (FOLDER / "neu é" / "ä b.txt").read_text(encoding="utf-8") == "zurück\n"
    session.screenshot(FOLDER / "Bild é.png")
    assert (FOLDER / "Bild é.png").read_bytes().startswith(b"\x89PNG")


def ctrl_c(session):
    try:
        session.mouse.drag([(620, 120), (940, 440)], duration=100, timeout=200)
    except KeyboardInterrupt:
        session.mouse.click(700, 400)


assert sys.platform == "win32"
FOLDER.mkdir(exist_ok=True)
host = f"{os.environ['RDP_HOST']}:{os.environ['RDP_PORT']}"
with rdp.connect(host, **ACCOUNT, drives=[rdp.Drive(FOLDER, "belege")]) as session:
    {"drives": drives, "ctrl_c": ctrl_c}[sys.argv[1]](session)
