"""Forms drawn by Chromium: its own controls, and style sheets after Windows and after web programs."""

import os
import subprocess
import tempfile
from dataclasses import replace
from html import escape
from pathlib import Path
from random import Random

from PIL import Image

from .. import materials
from ..canvas import Box
from .layout import Layout
from .widgets import ROLES, Control, Size, Widget, control_of, item, save_truth

BOXES = "button, select, textarea, input:not([type=checkbox], [type=radio], [type=range])"
SHEETS = {
    "plain": "",
    "dark": "body > div { color-scheme: dark; background: #1e1e1e; color: #eee }",
    "grey": f"""{BOXES} {{ border: 1px solid #8f8f9d; border-radius: 4px }}
        button, select {{ background: #e9e9ed }} input {{ accent-color: #0060df }}
        :is({BOXES}):disabled {{ color: #6d6d6d; background: #f4f4f6; border-color: #c7c7ce }}""",
    "web": f"""{BOXES} {{ border: 1px solid #ced4da; border-radius: 6px; padding: 0 8px; background: white }}
        button {{ background: #0d6efd; color: white; border: 0 }} :disabled {{ opacity: .55 }}
        td, th {{ border-bottom: 1px solid #dee2e6; text-align: left }}""",
    "windows10": f"""body > div {{ background: #f0f0f0 }} {BOXES} {{ border: 1px solid #7a7a7a; border-radius: 0 }}
        button, select {{ background: #e1e1e1; border-color: #adadad }} input {{ accent-color: #333 }}
        :is({BOXES}):disabled {{ background: #ccc; color: #838383; border-color: #bfbfbf }}
        table {{ background: white }} th {{ font-weight: normal; border-right: 1px solid #e5e5e5 }}""",
    "windows11": f"""body > div {{ background: #f3f3f3 }} input {{ accent-color: #005fb8 }}
        {BOXES} {{ border: 1px solid #e0e0e0; border-bottom-color: #868686; border-radius: 4px; background: #fbfbfb }}
        button, select {{ border-bottom-color: #ccc }} :is({BOXES}):disabled {{ color: #a0a0a0; border-color: #e5e5e5 }}
        table {{ background: white }} th {{ border-bottom: 1px solid #ddd }}""",
}
# Other people's style sheets, which copy the controls of Windows 98, XP and 7 to the pixel.
COPIES_OF_WINDOWS = {
    "windows98": ("98.css@0.1.21", "dist/98.css", "#c0c0c0"),
    "windowsxp": ("xp.css@0.2.6", "dist/XP.css", "#ece9d8"),
    "windows7": ("7.css@0.21.1", "dist/7.css", "#f0f0f0"),
}
COMMON = """body { margin: 0 } body > div { position: absolute; background: white }
    body > div > * { position: absolute; box-sizing: border-box; margin: 0; white-space: nowrap; font: inherit }
    body > div > label { position: absolute !important; margin: 0 !important }
    body > div > button { min-width: 0; min-height: 0; padding: 0 }
    table { table-layout: fixed; border-collapse: collapse } td, th { padding: 0 4px; overflow: hidden }"""
FONTS = ["Liberation Sans", "DejaVu Sans", "Open Sans", "Carlito", "Liberation Serif"]
# One screenshot holds so many forms, one above the other.
FORMS_PER_PAGE = 12


class Web:
    kinds = frozenset([*ROLES, "label", "group", "table", "progress", "slider", "separator"]) - {"spin"}

    def __init__(self, random: Random) -> None:
        self.em = random.randint(12, 16)
        self.height = round(self.em * random.uniform(1.55, 2.4))
        self.font = random.choice(FONTS)
        self.html: list[str] = []
        self.controls: list[Control] = []

    def add(self, widget: Widget) -> Size:
        text = round(0.64 * self.em * len(widget.text)) + 2
        line = round(1.4 * self.em)
        match widget.kind:
            case "label" | "group":
                return text + self.em * (widget.kind == "group"), line
            case "check" | "radio":
                return 20 + text, line
            case "button":
                return max(widget.width, text + self.em), self.height
            case "table":
                widget.rows = widget.rows[:6]
                return widget.width, self.height * (len(widget.rows) + 1)
        return widget.width, widget.height or self.height

    def _element(self, tag: str, box: Box, content: str = "", style: str = "") -> None:
        place = f"left:{box.left}px;top:{box.top}px;width:{box.width}px;height:{box.height}px"
        end = "" if tag.startswith("input") else f"</{tag.split()[0]}>"
        self.html.append(f'<{tag} style="{place};{style}">{content}{end}')

    def _table(self, widget: Widget, box: Box) -> None:
        rows = [("th", widget.items), *(("td", cells) for cells in widget.rows)]
        html = "".join(
            f"<tr height={self.height}>" + "".join(f"<{tag}>{cell}" for cell in cells) for tag, cells in rows
        )
        self._element("table", box, html)
        width = box.width // len(widget.items)
        for index, title in enumerate(widget.items):
            self.controls.append(
                Control("header", Box(0, 0, width, self.height).moved(box.left + index * width, box.top), title)
            )
        for index, cells in enumerate(widget.rows, 1):
            row = Box(box.left, box.top, box.right, box.top + self.height).moved(0, index * self.height)
            self.controls.append(item("list_item", row, cells[0], is_selected=False))

    def place(self, widget: Widget, box: Box) -> None:
        widget.states -= {"focused", "mixed", "editable"}
        text = escape(widget.text)
        flags = " disabled" * ("disabled" in widget.states) + " checked" * ("on" in widget.states)
        caption = f"line-height:{box.height}px;" + "font-weight:bold;" * ("bold" in widget.states)
        match widget.kind:
            case "label":
                self._element("span", box, text, caption + "color:#999" * ("disabled" in widget.states))
            case "group":
                self._element("fieldset", box, f"<legend>{text}</legend>")
            case "check" | "radio":
                mark = Box(0, -7, 13, 6).moved(box.left, box.middle[1])
                self._element(f"input type={'checkbox' if widget.kind == 'check' else 'radio'}{flags}", mark)
                # Some style sheets draw the mark as a part of its label.
                beside = replace(mark, left=mark.left + 19, right=box.right + 19)
                self._element("label", beside, text, "line-height:13px")
                box = mark
            case "field":
                kind = "password" if "password" in widget.states else "text"
                content = f'{"placeholder" if "placeholder" in widget.states else "value"}="{text}"'
                self._element(
                    f"input type={kind} {content}{flags}", box, style="text-align:right" * ("right" in widget.states)
                )
            case "table":
                self._table(widget, box)
            case _:
                tags = {"combo": "select", "area": "textarea", "slider": "input type=range", "separator": "span"}
                self._element(
                    tags.get(widget.kind, widget.kind) + flags,
                    box,
                    f"<option>{text}" if widget.kind == "combo" else text,
                )
        if widget.kind in ROLES:
            self.controls.append(control_of(widget, box))


def _screenshot(html: str, size: Size, scale: str) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page.html"
        page.write_text(html, "utf-8")
        options = ["--headless", "--disable-gpu", "--disable-background-networking", "--hide-scrollbars"]
        options += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={folder}/profile"]
        options += [f"--force-device-scale-factor={scale}", f"--window-size={size[0]},{size[1] + 200}"]
        command = ["chromium", *options, f"--screenshot={folder}/page.png", page.as_uri()]
        subprocess.run(command, check=True, capture_output=True)
        return Image.open(f"{folder}/page.png").convert("RGB")


def _style(sheet: str) -> str:
    if sheet in SHEETS:
        return f"<style>{COMMON} {SHEETS[sheet]}</style>"
    package, name, paper = COPIES_OF_WINDOWS[sheet]
    link = f'<link rel=stylesheet href="{materials.files(package, name)[0].as_uri()}">'
    own = f"body > div {{ background: {paper} }} fieldset {{ background: none }} :disabled {{ color: #888 !important }}"
    return f"{link}<style>{COMMON} {own}</style>"


def make(random: Random, look: str, pictures: list[Path]) -> None:
    """A look is a style sheet and a scale, such as `web 1.5`."""
    sheet, scale = look.split()
    for start in range(0, len(pictures), FORMS_PER_PAGE):
        html = f"<!doctype html><meta charset=utf-8>{_style(sheet)}"
        forms = []
        top = 0
        for picture in pictures[start : start + FORMS_PER_PAGE]:
            web = Web(random)
            width, height = Layout(random, web).lay_out()
            style = f"top:{top}px;width:{width}px;height:{height}px;font:{web.em}px {web.font}"
            html += f'<div style="{style}">{"".join(web.html)}</div>'
            forms.append((picture, web, (0, top, width, top + height)))
            top += height
        page = _screenshot(html, (max(place[2] for _, _, place in forms), top), scale)
        for picture, web, place in forms:
            left, top, right, bottom = (round(edge * float(scale)) for edge in place)
            page.crop((left, top, right, bottom)).save(picture, compress_level=1)
            save_truth(picture, web.controls, web.em, float(scale))
