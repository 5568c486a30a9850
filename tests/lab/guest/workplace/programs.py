"""Other people's programs, each opened on an empty document with its own autocorrection off, and what they saved.

Usage: programs.py (open | open-controls | open-jobs | saved) PROGRAM. What was saved is printed as JSON: a list of
rows, each a list of fields. `open-controls` and `open-jobs` are for tests of controls, and facts.py reads what was
saved then.
`programs.py translated-calc LOCALE` opens Calc in another language.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import invoices

HERE = Path(__file__).parent
Rows = list[list[str]]
OFFICE = "urn:oasis:names:tc:opendocument:xmlns:office:1.0"
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def launch(*command: str) -> None:
    with open("programs.log", "ab") as log:
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)


def install(name: str, destination: str) -> None:
    Path(destination).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / name, destination)


def open_libreoffice(file: str, kind: str, body: str = "") -> None:
    install("libreoffice.xcu", ".config/libreoffice/4/user/registrymodifications.xcu")
    Path(file).write_text(
        f'<?xml version="1.0"?><office:document xmlns:office="{OFFICE}" xmlns:table="{TABLE[1:-1]}" '
        f'xmlns:text="{TEXT[1:-1]}" office:version="1.3" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    )
    launch("soffice", "--nologo", "--norestore", file)


def open_translated_calc(locale: str) -> None:
    # GTK translates LibreOffice's dialogs, and only in a locale that exists.
    subprocess.run(["localedef", "-i", locale, "-f", "UTF-8", f"./{locale}.UTF-8"], check=True)
    os.environ.update(LOCPATH=str(Path.cwd()), LANG=f"{locale}.UTF-8", LC_ALL=f"{locale}.UTF-8")
    open_libreoffice("rows.fods", "spreadsheet", '<table:table table:name="First"/>')


def paragraph_text(element: ElementTree.Element) -> str:
    if element.tag == TEXT + "s":
        return " " * int(element.get(TEXT + "c", "1"))
    if element.tag == TEXT + "tab":
        return "\t"
    return (element.text or "") + "".join(paragraph_text(child) + (child.tail or "") for child in element)


def calc_rows() -> Rows:
    def cells(row: ElementTree.Element) -> list[str]:
        texts = []
        for cell in row:
            text = "\n".join(paragraph_text(paragraph) for paragraph in cell.iter(TEXT + "p"))
            texts += [text] * int(cell.get(TABLE + "number-columns-repeated", "1"))
        return texts

    return [cells(row) for row in ElementTree.parse("rows.fods").iter(TABLE + "table-row")]


def writer_rows() -> Rows:
    return [paragraph_text(paragraph).split("\t") for paragraph in ElementTree.parse("rows.fodt").iter(TEXT + "p")]


def open_writer_with_a_table() -> None:
    row = "<table:table-row>" + "<table:table-cell><text:p/></table:table-cell>" * 2 + "</table:table-row>"
    columns = '<table:table-column table:number-columns-repeated="2"/>'
    table = f'<table:table table:name="Positions">{columns}{row * 2}</table:table>'
    open_libreoffice("rows.fodt", "text", f"<text:p>Dear customer</text:p>{table}<text:p/>")


def serve_forms(path: str) -> str:
    port = str(30000 + os.getuid())
    launch("python3", str(HERE / "web_form.py"), port)
    while subprocess.run(["ss", "-Hltn", "sport", "=", port], capture_output=True, check=True).stdout == b"":
        time.sleep(0.05)
    return f"http://127.0.0.1:{port}{path}"


def open_firefox(path: str = "/") -> None:
    install("firefox.js", "firefox/user.js")
    launch("firefox-esr", "--no-remote", "--profile", "firefox", serve_forms(path))


def open_chromium() -> None:
    install("chromium.json", ".config/chromium/Default/Preferences")
    # Its sandbox needs namespaces that the lab's accounts may not make.
    options = ["--no-sandbox", "--no-first-run", "--disable-gpu", "--disable-background-networking"]
    launch("chromium", *options, "--password-store=basic", serve_forms("/controls"))


def open_jedit(*options: str) -> None:
    install("jedit.properties", ".jedit/properties")
    jars = "/usr/share/jedit/jedit.jar:/usr/share/java/java-atk-wrapper.jar"
    wrapper = "-Djavax.accessibility.assistive_technologies=org.GNOME.Accessibility.AtkWrapper"
    # With little room for new objects it collects garbage often, which is what brings the wrapper's faults out.
    runtime = ["java", "-Xmn2m", *options, "-cp", jars, wrapper]
    launch(*runtime, "org.gjt.sp.jedit.jEdit", "-nosplash", "-noserver", "rows.txt")


def firefox_rows() -> Rows:
    # Submissions can overtake each other, so each carries its number.
    submitted = sorted(json.loads(line) for line in Path("submitted.jsonl").read_text().split("\n")[:-1])
    return [fields for _, fields in submitted]


def open_sqlitebrowser(indices: int = 0) -> None:
    install("sqlitebrowser.conf", ".config/sqlitebrowser/sqlitebrowser.conf")
    with sqlite3.connect("rows.db") as database:
        database.execute("create table entries (first text, second text, third text)")
        database.executemany("insert into entries values ('', '', '')", [()] * 400)
        for number in range(indices):
            database.execute(f"create index index{number:02} on entries (first)")
    # With --table it reads the rows while it starts, and on a busy machine then asks whether to abort that.
    launch("sqlitebrowser", "rows.db")


def sqlitebrowser_rows() -> Rows:
    return [[field or "" for field in row] for row in sqlite3.connect("rows.db").execute("select * from entries")]


def open_calc_with_invoices() -> None:
    def row(cells: list[str]) -> str:
        texts = (
            f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p></table:table-cell>' for cell in cells
        )
        return f"<table:table-row>{''.join(texts)}</table:table-row>"

    # Only their numbers and states fit the usual columns.
    rows = [[number, amount, status] for number, _, amount, status in [invoices.HEADINGS, *invoices.rows()]]
    sheets = (
        f'<table:table table:name="Sheet1"/><table:table table:name="Invoices">{"".join(map(row, rows))}</table:table>'
    )
    open_libreoffice("rows.fods", "spreadsheet", sheets)


def open_sqlitebrowser_with_invoices() -> None:
    with sqlite3.connect("rows.db") as database:
        database.execute(f"create table invoices ({', '.join(invoices.HEADINGS)})")
        database.executemany("insert into invoices values (?, ?, ?, ?)", invoices.rows())
    open_sqlitebrowser()


def open_gnucash() -> None:
    install("book.gnucash", "rows.gnucash")
    settings = Path(".config/glib-2.0/settings/keyfile")
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(
        "[org/gnucash/GnuCash/dialogs/tip-of-the-day]\nshow-at-startup=false\n"
        "[org/gnucash/GnuCash/dialogs/new-user]\nfirst-startup=false\n"
        "[org/gnucash/GnuCash/general]\nfile-compression=false\nshow-splash-screen=false\nautosave-interval-minutes=0.0\n"
    )
    launch("env", "GSETTINGS_BACKEND=keyfile", "gnucash", "rows.gnucash")


def terminal_rows() -> Rows:
    return [line.split("\t") for line in Path("rows.txt").read_text(errors="replace").split("\n")]


READER = ["sh", "-c", "stty iutf8; exec cat >rows.txt"]
PROGRAMS: dict[str, tuple[Callable[[], None], Callable[[], Rows]]] = {
    "calc": (lambda: open_libreoffice("rows.fods", "spreadsheet"), calc_rows),
    "writer": (lambda: open_libreoffice("rows.fodt", "text"), writer_rows),
    "firefox": (open_firefox, firefox_rows),
    "sqlitebrowser": (open_sqlitebrowser, sqlitebrowser_rows),
    "terminal": (lambda: launch("xfce4-terminal", "--title", "rows", "--execute", *READER), terminal_rows),
    "xterm": (lambda: launch("xterm", "-title", "rows", "-e", *READER), terminal_rows),
}
WITH_CONTROLS: dict[str, Callable[[], None]] = {
    "calc": PROGRAMS["calc"][0],
    "writer": open_writer_with_a_table,
    "firefox": lambda: open_firefox("/controls"),
    "chromium": open_chromium,
    "sqlitebrowser": lambda: open_sqlitebrowser(indices=40),
    "jedit": lambda: open_jedit("--limit-modules=java.se,jdk.crypto.ec,jdk.localedata,jdk.unsupported"),
    "jeditwithallmodules": open_jedit,
}
FOR_JOBS: dict[str, Callable[[], None]] = {
    "calc": open_calc_with_invoices,
    "writer": open_writer_with_a_table,
    "firefox": lambda: open_firefox("/invoices"),
    "sqlitebrowser": open_sqlitebrowser_with_invoices,
    "gnucash": open_gnucash,
}


def without_empty_ends(rows: Rows) -> Rows:
    for row in rows:
        while row and not row[-1]:
            row.pop()
    return [row for row in rows if row]


if __name__ == "__main__":
    verb, program = sys.argv[1:]
    if verb == "open":
        PROGRAMS[program][0]()
    elif verb == "translated-calc":
        open_translated_calc(locale=program)
    elif verb == "open-ledger":
        open_firefox("/ledger")
    elif verb in ("open-controls", "open-jobs"):
        # The lab's other programs go without the accessibility bus.
        os.environ.pop("NO_AT_BRIDGE", None)
        (WITH_CONTROLS if verb == "open-controls" else FOR_JOBS)[program]()
    else:
        print(json.dumps(without_empty_ends(PROGRAMS[program][1]())))
