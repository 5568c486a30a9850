"""Makes up a form, and has a toolkit lay it out."""

from collections.abc import Callable
from random import Random

from ..canvas import Box
from . import texts
from .widgets import Size, Toolkit, Widget

# How often each kind of block comes.
BLOCKS = {"rows": 10, "choices": 7, "pane": 5, "buttons": 2, "prose": 2, "ornament": 1}
INPUTS = {"field": 10, "combo": 6, "spin": 2, "check": 1.5, "label": 1, "button": 0.7}
PANES = {"list": 2, "tree": 3, "table": 4, "area": 1.5}


class Layout:
    def __init__(self, random: Random, toolkit: Toolkit) -> None:
        self.random = random
        self.toolkit = toolkit
        self.em = toolkit.em
        self.gap = round(self.em * random.choice([0.1, 0.3, 0.5, 0.5, 0.8, 1.2]))
        self.colon = random.choice([":", ":", ""])
        # SAP GUI packs its fields tightly, and leads a line from each label to its field.
        self.has_leaders = "leader" in toolkit.kinds and self._chance(0.15)
        if self.has_leaders:
            self.gap = random.choice([0, 1, 1, 2, self.gap])
        self.share_of_groups = random.choice([0.2, 0.2, 0.9])
        self.share_of_separators = random.choice([0.1, 0.1, 0.1, 0.8])
        self.has_focus = False
        self.right = 0

    def lay_out(self) -> Size:
        margin = self._ems(0.4, 1.6)
        top = 0
        spanning = []
        for kind, chance in (("menubar", 0.3), ("banner", 0.15), ("toolbar", 0.3), ("tabs", 0.5)):
            if kind in self.toolkit.kinds and self._chance(chance):
                items = [texts.word(self.random) for _ in range(self.random.randint(2, 5))]
                bar = Widget(kind, items=items, chosen=self.random.randrange(len(items)))
                width, height = self.toolkit.add(bar)
                top += margin if kind == "tabs" else 0
                spanning.append((bar, top, height))
                top += height
                self.right = max(self.right, width + margin)

        left = 2 * margin
        bottom = top
        for _ in range(self.random.choice([1, 2, 2])):
            right, end = self._column(left, top + margin)
            left = right + self._ems(1, 3)
            bottom = max(bottom, end)
        page_end = bottom + margin
        right = self.right
        bottom = self._buttons(max(margin, right - 22 * self.em), page_end + margin)
        width = self.right + 2 * margin
        for bar, top, height in spanning:
            is_page = bar.kind == "tabs"
            box = Box(margin, top, width - margin, page_end) if is_page else Box(0, top, width, top + height)
            self.toolkit.place(bar, box)
        return width, bottom + margin

    def _chance(self, share: float) -> bool:
        return self.random.random() < share

    def _ems(self, least: float, most: float) -> int:
        return round(self.em * self.random.uniform(least, most))

    def _kind(self, weights: dict[str, float]) -> str:
        known = [kind for kind in weights if kind in self.toolkit.kinds]
        return self.random.choices(known, [weights[kind] for kind in known])[0]

    def _put(self, widget: Widget, size: Size, left: int, top: int) -> Box:
        box = Box(left, top, left + size[0], top + size[1])
        self.toolkit.place(widget, box)
        self.right = max(self.right, box.right)
        return box

    def _row(self, widgets: list[Widget], left: int, top: int, gap: int) -> int:
        """Puts widgets side by side, and gives their bottom."""
        sizes = [self.toolkit.add(widget) for widget in widgets]
        height = max(height for _, height in sizes)
        for widget, size in zip(widgets, sizes, strict=True):
            left = self._put(widget, size, left, top + (height - size[1]) // 2).right + gap
        return top + height

    def _column(self, left: int, top: int) -> Size:
        widest, self.right = self.right, left
        end = top + self._ems(12, 22)
        while top < end:
            group = Widget("group", texts.caption(self.random, 14)) if self._chance(self.share_of_groups) else None
            inset = self._ems(0.6, 1.2) if group else 0
            start = top
            if group:
                width, height = self.toolkit.add(group)
                self.right = max(self.right, left + width)
                top += height
            block = self.random.choices(list(BLOCKS), list(BLOCKS.values()))[0]
            top = getattr(self, f"_{block}")(left + inset, top)
            if "separator" in self.toolkit.kinds and not group and self._chance(self.share_of_separators):
                top = self._separator(left, top)
            if group:
                self.right += self._ems(2, 20) if self._chance(0.3) else 0
                top += self._ems(1, 5) if self._chance(0.2) else 0
                top = self._put(group, (self.right + inset - left, top + inset - start), left, start).bottom
            top += self.gap + self._ems(0.2, 0.8)
        right = self.right
        self.right = max(widest, right)
        return right, top

    def _separator(self, left: int, top: int) -> int:
        separator = Widget("separator", width=self._ems(15, 35))
        width, height = self.toolkit.add(separator)
        return self._put(separator, (width, self.random.choice([height, self._ems(0.3, 0.9)])), left, top).bottom

    def _widget(self, kind: str, text: str = "") -> Widget:
        widget = Widget(kind, text)
        if self._chance(0.17):
            widget.states.add("disabled")
        elif not self.has_focus and self._chance(0.2) and kind != "label":
            self.has_focus = True
            widget.states.add("focused")
        elif self._chance(0.07):
            widget.states.add("hovered")
        if kind == "check" and self._chance(0.08):
            widget.states.add("mixed")
        elif kind in ("check", "radio") and self._chance(0.5):
            widget.states.add("on")
        return widget

    def _input(self, width: int) -> Widget:
        widget = self._widget(self._kind(INPUTS))
        value = self.random.choice(texts.VALUES)(self.random)
        if widget.kind in ("field", "combo"):
            widget.width = max(width, round(self.em * (0.62 * len(value) + self.random.uniform(1, 3))))
        match widget.kind:
            case "field":
                look = self.random.choices(["text", "empty", "password", "placeholder", "right"], [9, 7, 1.5, 1.5, 2])[
                    0
                ]
                widget.text = {"empty": "", "placeholder": texts.word(self.random)}.get(look, value)
                widget.states.add(look)
            case "combo":
                widget.text = "" if self._chance(0.12) else value
                widget.width += 2 * self.em
                widget.states |= {"editable"} if self._chance(0.3) else set()
            case "spin":
                widget.text = str(self.random.randint(0, 999))
                widget.width = self._ems(5, 10)
            case "button":
                widget.text = texts.button(self.random)
            case "label":
                widget.text = value
        return widget

    def _rows(self, left: int, top: int) -> int:
        """Inputs with labels beside or above them."""
        side = self.random.choices(["left", "right", "above"], [6, 2, 2])[0]
        side = "left" if self.has_leaders else side
        width = self._ems(3, 22) if self._chance(0.8) else self._ems(22, 40)
        inputs = [self._input(width if self._chance(0.7) else 0) for _ in range(self.random.randint(1, 5))]
        labels = []
        for widget in inputs:
            widget.label = texts.caption(self.random)
            is_grey = "disabled" in widget.states and self._chance(0.7)
            labels.append(Widget("label", widget.label + self.colon, states={"disabled"} if is_grey else set()))
        label_sizes = [self.toolkit.add(label) for label in labels]
        column = left + max(width for width, _ in label_sizes)
        space = self._ems(0.3, 1) if self._chance(0.7) else self._ems(1, 6)
        space = self._ems(1, 12) if self.has_leaders else space
        for widget, label, label_size in zip(inputs, labels, label_sizes, strict=True):
            size = self.toolkit.add(widget)
            if side == "above" and widget.kind != "check":
                top = self._put(label, label_size, left, top).bottom + self._ems(0.1, 0.4)
                box = self._put(widget, size, left, top)
            else:
                box = self._put(widget, size, column + space, top)
                label_left = column - label_size[0] if side == "right" else left
                self._put(label, label_size, label_left, top + (size[1] - label_size[1]) // 2)
            if self.has_leaders:
                leader = Widget("leader")
                self.toolkit.add(leader)
                self._put(leader, (box.left - left + 2, 1), left - 3, box.bottom - 1)
            if widget.kind == "field" and self._chance(0.15):
                beside = self._widget("button", texts.button(self.random))
                self._put(beside, (self.toolkit.add(beside)[0], size[1]), box.right + self._ems(0.1, 0.8), top)
            top = box.bottom + self.gap
        return top

    def _choices(self, left: int, top: int) -> int:
        kind = self.random.choice(["check", "check", "radio"])
        is_across = self._chance(0.25)
        count = self.random.choice([1, 1, 2, 3, 4])
        choices = [self._widget(kind, texts.caption(self.random, 10 if is_across else 34)) for _ in range(count)]
        if is_across:
            return self._row(choices, left, top, self._ems(0.5, 2))
        for choice in choices:
            top = self._row([choice], left, top, 0) + self.gap // 2
            if "separator" in self.toolkit.kinds and self._chance(self.share_of_separators / 2):
                top = self._separator(left - self._ems(0, 0.6), top)
        return top

    def _buttons(self, left: int, top: int) -> int:
        buttons = [self._widget("button", texts.button(self.random)) for _ in range(self.random.randint(1, 3))]
        width = self.random.choice([0, self._ems(5, 8), self._ems(5, 13)])
        for button in buttons:
            button.width = width
            button.states |= {look for look in ("default", "icon") if self._chance(0.17)}
        return self._row(buttons, left, top, self._ems(0.1, 1))

    def _pane(self, left: int, top: int) -> int:
        pane = Widget(self._kind(PANES), width=self._ems(9, 18), height=self._ems(6, 15))
        if self._chance(0.3):
            pane.width += self._ems(4, 10)
            pane.height += self._ems(5, 15)
        columns: list[Callable[[Random], str]] = [texts.caption]
        if pane.kind == "table":
            columns = self.random.choices(texts.VALUES, k=self.random.randint(2, 6))
            pane.items = [texts.word(self.random) for _ in columns]
            pane.width = len(columns) * self._ems(6, 11)
            if self._chance(0.25):
                return self._row([self._sheet(pane)], left, top, 0)
        count = self.random.choice([self.random.randint(1, 6), 30])
        pane.rows = [[column(self.random) for column in columns] for _ in range(count)]
        if pane.kind == "table" and self._chance(0.35):
            # An empty cell of a grid is no field.
            filled = self.random.random()
            pane.rows = [[cell if self._chance(filled) else "" for cell in cells] for cells in pane.rows]
        pane.chosen = self.random.randint(-2, min(count - 1, 4))
        if pane.kind == "area":
            pane.height = self._ems(3.5, 8)
            pane.text = "\n".join(texts.word(self.random) for _ in range(self.random.randint(0, 2)))
            pane.label = texts.caption(self.random)
            top = self._row([Widget("label", pane.label + self.colon)], left, top, 0) + self._ems(0.1, 0.4)
        return self._row([pane], left, top, 0)

    def _sheet(self, table: Widget) -> Widget:
        """A spreadsheet, which is mostly empty."""
        table.states.add("sheet")
        table.items = list("ABCDEFGH")
        table.width = len(table.items) * self._ems(5, 7)
        table.height = self._ems(14, 26)
        used = self.random.choice([0, 0, 2, 4])
        columns = self.random.choices(texts.VALUES, k=used)
        cells = [[column(self.random) for column in columns] for _ in range(30)]
        table.rows = [[str(number), *row, *[""] * (7 - used)] for number, row in enumerate(cells, 1)]
        return table

    def _prose(self, left: int, top: int) -> int:
        for _ in range(self.random.randint(1, 4)):
            label = self._widget("label", texts.caption(self.random, 34))
            label.states |= {"bold"} if self._chance(0.2) else set()
            top = self._row([*self._perhaps_a_picture(), label], left, top, self.em // 2)
        return top

    def _perhaps_a_picture(self) -> list[Widget]:
        return [Widget("picture")] if "picture" in self.toolkit.kinds and self._chance(0.35) else []

    def _ornament(self, left: int, top: int) -> int:
        kind = self._kind({"progress": 1, "slider": 1, "separator": 1})
        return self._row([Widget(kind, width=self._ems(8, 20), chosen=self.random.randint(0, 100))], left, top, 0)
