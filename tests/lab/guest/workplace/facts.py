"""What a program has saved, as a JSON object of texts. Usage: facts.py PROGRAM"""

import base64
import configparser
import json
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from programs import TABLE, TEXT, firefox_rows, paragraph_text

Facts = dict[str, str]
STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
FORMATTING = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"
CONFIG = "{urn:oasis:names:tc:opendocument:xmlns:config:1.0}"
REGISTRY = "{http://openoffice.org/2001/registry}"


def calc() -> Facts:
    """The sheets' order, and of each sheet its password's digest and its one cell that has a text."""
    document = ElementTree.parse("rows.fods")
    styles = {style.get(STYLE + "name"): style for style in document.iter(STYLE + "style")}
    sheets = list(document.iter(TABLE + "table"))
    facts = {"sheets": ",".join(sheet.get(TABLE + "name", "") for sheet in sheets)}
    for sheet in sheets:
        name = sheet.get(TABLE + "name")
        facts[f"{name} key"] = base64.b64decode(sheet.get(TABLE + "protection-key", "")).hex()
        row_number = 0
        for row in sheet.iter(TABLE + "table-row"):
            row_number += int(row.get(TABLE + "number-rows-repeated", "1"))
            column = 0
            for cell in row:
                column += int(cell.get(TABLE + "number-columns-repeated", "1"))
                if (paragraph := cell.find(TEXT + "p")) is None:
                    continue
                style = styles.get(cell.get(TABLE + "style-name"), ElementTree.Element(""))
                looks = {key: value for part in style for key, value in part.attrib.items()}
                facts[f"{name} {chr(64 + column)}{row_number}"] = paragraph_text(paragraph)
                facts[f"{name} wrap"] = looks.get(FORMATTING + "wrap-option", "")
                facts[f"{name} align"] = looks.get(FORMATTING + "text-align", "")
    return facts


def writer() -> Facts:
    document = ElementTree.parse("rows.fodt")
    facts = {
        "paragraphs": "|".join(paragraph_text(paragraph) for paragraph in document.iter(TEXT + "p")),
        "title": document.findtext(".//{http://purl.org/dc/elements/1.1/}title", ""),
    }
    for table in document.iter(TABLE + "table"):
        facts[f"rows of {table.get(TABLE + 'name')}"] = str(len(table.findall(TABLE + "table-row")))
    for setting in document.iter(CONFIG + "config-item"):
        if setting.get(CONFIG + "name") == "RedlineProtectionKey":
            facts["key"] = base64.b64decode(setting.text or "").hex()
    for item in ElementTree.parse(".config/libreoffice/4/user/registrymodifications.xcu").getroot():
        for setting in item.iter("prop"):
            group = item.get(REGISTRY + "path", "").removeprefix("/org.openoffice.")
            facts[f"{group}/{setting.get(REGISTRY + 'name')}"] = setting.findtext("value", "")
    return facts


def browser() -> Facts:
    return dict(field.split("=", 1) for field in firefox_rows()[-1])


def sqlitebrowser() -> Facts:
    database = sqlite3.connect("rows.db")
    indices = database.execute("select name from sqlite_master where type = 'index' order by name")
    cells = database.execute("select rowid, first, second, third from entries where first || second || third != ''")
    facts = {
        "indices": ",".join(name for (name,) in indices),
        "cells": json.dumps(list(cells), ensure_ascii=False, separators=(",", ":")),
    }
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    settings.read(".config/sqlitebrowser/sqlitebrowser.conf")
    return facts | {f"{section}/{key}": value for section in settings for key, value in settings[section].items()}


def jedit() -> Facts:
    lines = Path(".jedit/properties").read_text("latin-1").splitlines()
    abbreviations = Path(".jedit/abbrevs")
    facts = dict(line.split("=", 1) for line in lines if "=" in line)
    for line in abbreviations.read_text().splitlines() if abbreviations.exists() else []:
        short, _, expansion = line.partition("|")
        facts.setdefault(f"abbreviation {short}", expansion)
    return facts


def gnucash() -> Facts:
    """Each field of each account, customer and vendor, under its name."""
    facts: Facts = {}
    for record in ElementTree.parse("rows.gnucash").iterfind("*/*[@version]"):
        name = record.findtext("{*}name")
        for part in record.iter():
            if part.tag == "slot":
                facts[f"{name} {part.findtext('{*}key')}"] = part.findtext("{*}value", "")
            else:
                facts.setdefault(f"{name} {part.tag.rpartition('}')[2]}", part.text or "")
    return facts


PROGRAMS: dict[str, Callable[[], Facts]] = {
    "calc": calc,
    "writer": writer,
    "firefox": browser,
    "chromium": browser,
    "sqlitebrowser": sqlitebrowser,
    "jedit": jedit,
    "gnucash": gnucash,
}

if __name__ == "__main__":
    print(json.dumps(PROGRAMS[sys.argv[1]]()))
