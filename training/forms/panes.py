"""Draws lists, trees, tables and menus in a made-up look."""

from dataclasses import replace
from itertools import accumulate, pairwise

from ..canvas import Box, Canvas
from .looks import Look
from .parts import Parts
from .shapes import Face, mixed, square
from .widgets import Control, Widget, inside, item


def draw_pane(outer: Parts, widget: Widget, box: Box) -> None:
    look = outer.look
    has_frame = look.random.random() < 0.75
    if has_frame:
        face = look.field(set())
        outer.face(box, Face(look.base, look.base, look.border, bevels=face.bevels))
    view = box.grown(-2, -2)
    # A canvas of its own cuts off the last row.
    parts = Parts(look, Canvas(view.width, view.height))
    parts.canvas.fill(parts.canvas.bounds, look.base)
    bar = round(look.scale * look.number("scroll bar", 11, 17))
    is_scrolled = len(widget.rows) * look.row_height > view.height
    width = view.width - bar * is_scrolled
    top = _headings(parts, widget, width) if widget.items else 0
    _rows(parts, widget, Box(0, top, width, view.height))
    if is_scrolled:
        parts.scroll_bar(Box(width, 0, view.width, view.height))
    if widget.items and not is_scrolled and look.random.random() < 0.3:
        parts.scroll_bar(Box(0, view.height - bar, width, view.height))
    outer.canvas.view(view)[:] = parts.canvas.pixels
    for control in inside(parts.controls, parts.canvas.bounds):
        control.box = control.box.moved(view.left, view.top)
        outer.controls.append(control)


def _columns(widget: Widget, width: int) -> list[tuple[int, int]]:
    """A column is the wider the longer its first texts are."""
    shares = [6 + max(map(len, column)) for column in zip(*widget.rows[:3], strict=True)]
    return list(pairwise(width * edge // sum(shares) for edge in accumulate(shares, initial=0)))


def _headings(parts: Parts, widget: Widget, width: int) -> int:
    look = parts.look
    height = max(look.row_height, look.ems(1.4, 2))
    for title, (left, right) in zip(widget.items, _columns(widget, width), strict=True):
        box = Box(left, 0, right, height)
        fill = look.button(set()).top if look.has("shaded headings", 0.55) else look.base
        fill = look.accent if look.has("coloured headings", 0.1) and not look.is_classic else fill
        parts.face(box, look.button(set()) if look.is_classic else Face(fill, mixed(fill, look.ink, 0.04)))
        if not look.is_classic:
            has_upright = look.has("ruled headings", 0.8)
            parts.canvas.fill(Box(right - has_upright, 0, right, height), look.shade(0.15))
            parts.canvas.fill(Box(left, height - 1, right, height), look.shade(look.number("under headings", 0, 0.35)))
        pen = look.bold_pen if look.has("bold headings", 0.3) else look.pen
        alignment = 0.5 if look.has("centred headings", 0.3) else 0
        paint = mixed(look.text_on(fill, set()), mixed(fill, look.accent, 0.5), 0.45 * look.has("pale headings", 0.3))
        parts.text(title, box.grown(-look.padding - 2, 0), paint, alignment, pen)
        if look.random.random() < 0.1:
            # Explorer marks the sorted column at the top of its heading.
            place = (
                Box(left, 0, right, height // 3) if look.has("sorted above", 0.4) else replace(box, left=right - height)
            )
            parts.arrow(place, look.random.choice(["up", "down"]), look.shade(0.6))
        parts.controls.append(Control("header", box, title))
    return height


def _rows(parts: Parts, widget: Widget, view: Box) -> None:
    look = parts.look
    random = look.random
    has_icons = random.random() < 0.4
    has_checks = random.random() < 0.15
    rules = random.choice(["", "", "level", "both"]) if widget.items else ""
    if "sheet" in widget.states:
        has_icons, has_checks, rules = False, False, "both"
    has_lines = look.is_classic or random.random() < 0.25
    is_striped = random.random() < 0.2
    later_columns = [start for start, _ in _columns(widget, view.width)[1:]]
    column_of_icons = random.choice(later_columns) if later_columns and random.random() < 0.15 else None
    depth = 0
    for index, cells in enumerate(widget.rows):
        top = view.top + index * look.row_height
        if top >= view.bottom:
            break
        row = Box(view.left, top, view.right, top + look.row_height)
        is_selected = index == widget.chosen
        fill = look.selection if is_selected else mixed(look.base, look.ink, 0.045 * (is_striped and index % 2))
        is_whole = not is_selected or widget.kind != "tree" or look.has("whole rows", 0.5)
        parts.canvas.fill(row, fill if is_whole else look.base)
        if is_selected and is_whole and not look.is_classic and look.has("framed selection", 0.35):
            parts.canvas.fill(row, look.base)
            parts.face(
                row.grown(-look.ems(0, 0.8), 0), Face(fill, fill, mixed(fill, look.accent, 0.6), look.radius / 2)
            )
        paint = look.text_on(fill, set())
        beside = paint if is_whole else look.ink
        left = look.padding + depth * (look.em + 5)
        role = "tree_item" if widget.kind == "tree" else "list_item"
        parts.controls.append(item(role, row, cells[0], is_selected))
        if widget.kind == "tree":
            shape = random.choice(["leaf", "leaf", "closed", "open" if depth < 3 else "closed"])
            if has_lines and (look.is_classic or shape == "leaf"):
                step = 2 if look.is_classic or look.has("dotted lines", 0.5) else 1
                x, y = Box(left, row.top, left + look.em, row.bottom).middle
                parts.canvas.view(Box(x, row.top, x + 1, row.bottom))[::step] = look.grey
                parts.canvas.view(Box(x, y, left + look.em + 3, y + 1))[:, ::step] = look.grey
            if shape != "leaf":
                parts.expander(Box(left, row.top, left + look.em, row.bottom), shape == "open", beside)
            depth = depth + 1 if shape == "open" else max(0, depth - (random.random() < 0.3))
            left += look.em + 4
        if has_checks:
            mark = square(left + look.mark // 2, row.middle[1], min(look.mark, row.height - 1))
            states = {"on"} if random.random() < 0.5 else set()
            parts.choice(mark, False, states)
            parts.controls.append(Control("check_box", mark, cells[0], states={"on": bool(states), "mixed": False}))
            left = mark.right + 4
        if has_icons:
            side = min(round(16 * look.scale), row.height)
            parts.icon(square(left + side // 2, row.middle[1], side), beside)
            left += side + 4
        if not is_whole:
            parts.canvas.fill(Box(left - 2, row.top, left + len(cells[0]) * look.em // 2 + 6, row.bottom), fill)
        for text, (start, end) in zip(cells, _columns(widget, view.width), strict=True):
            if start == column_of_icons:
                parts.icon(square(start + look.em, row.middle[1], min(round(16 * look.scale), row.height)), paint)
                start += 2 * look.em
            alignment = float(start > 0 and text[-1:].isdigit() and look.has("numbers on the right", 0.6))
            parts.text(
                text, Box(max(left, start + look.padding), top, end - look.padding, row.bottom), paint, alignment
            )
            if rules == "both":
                parts.canvas.fill(Box(end - 1, top, end, row.bottom), look.shade(look.number("rules", 0.07, 0.35)))
        if rules:
            parts.canvas.fill(
                Box(0, row.bottom - 1, view.right, row.bottom), look.shade(look.number("rules", 0.07, 0.35))
            )


def draw_menu(look: Look, entries: list[str], width: int = 0) -> Parts:
    """A menu that has popped up, or with a width the list of a drop-down."""
    random = look.random
    height = max(look.row_height, look.ems(1.3, 2))
    indent = look.padding + 2 if width else random.choice([look.padding + 2, 2 * look.em, 2 * look.em])
    width = width or indent + look.em * round(0.6 * max(map(len, entries)) + random.randint(2, 8))
    parts = Parts(look, Canvas(width, height * len(entries) + 6))
    fill = look.paper if look.is_classic or random.random() < 0.4 else look.base
    parts.face(parts.canvas.bounds, Face(fill, fill, look.border, bevels=look.raised if look.is_classic else ()))
    lit = random.randint(-2, len(entries))
    for index, entry in enumerate(entries):
        row = Box(3, 3 + index * height, width - 3, 3 + (index + 1) * height)
        if random.random() < 0.12:
            parts.canvas.fill(Box(row.left, row.middle[1], row.right, row.middle[1] + 1), look.shade(0.2))
            continue
        states = {"disabled"} if index != lit and random.random() < 0.2 else set()
        parts.canvas.fill(row, look.selection if index == lit else fill)
        paint = look.text_on(look.selection if index == lit else fill, states)
        written = parts.text(entry, Box(indent, row.top, row.right, row.bottom), paint)
        end = Box(written.right + look.em, row.top, row.right - look.em // 2, row.bottom)
        extra = random.choice(["", "", "icon", "arrow", "keys"]) if indent >= 2 * look.em else ""
        if extra == "icon":
            parts.icon(square(look.em + 1, row.middle[1], min(height, round(16 * look.scale))), paint)
        elif extra == "arrow":
            parts.arrow(Box(end.right - look.em, end.top, end.right, end.bottom), "right", paint)
        elif extra == "keys" and end.width > 4 * look.em:
            parts.text(f"Ctrl+{entry[0]}", end, random.choice([paint, look.grey]), 1)
        parts.controls.append(Control("menu_item", row, entry, states={"disabled": bool(states)}))
    return parts
