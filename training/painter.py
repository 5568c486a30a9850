"""Laying out a scene: rows of labels, buttons, fields, table cells and icons."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from random import Random

from . import alphabet, fonts, icons, phrases
from .canvas import BRIGHTNESS, Box, Canvas, any_grey, ink_colour, paper_colour, shade_of
from .labels import Label
from .pens import Floats, Pen, Writing

Phrase = Callable[[Random], str]

# Texts with nothing between them are separate lines if they are this many spaces apart.
SPACES_APART = 2.2
# How often each language of another script is drawn.
OTHER_LANGUAGES = {"zh-cn": 6, "zh-tw": 1, "ja": 4, "ko": 2, "th": 1, "hi": 1, "he": 1, "ar": 1}


@dataclass(frozen=True)
class Line:
    """A line of text, or with an empty text the place of an icon."""

    text: str
    left: float
    right: float
    # The lower edge of the row that letters stand on.
    baseline: float
    capital_height: float
    # The left and right edge of each character.
    spans: list[tuple[float, float]] = field(default_factory=list)
    # Whether a pane's edge hides a part of its height.
    is_clipped: bool = False

    def scaled(self, factor: float) -> "Line":
        return replace(
            self,
            left=self.left * factor,
            right=self.right * factor,
            baseline=self.baseline * factor,
            capital_height=self.capital_height * factor,
            spans=[(left * factor, right * factor) for left, right in self.spans],
        )


class Painter:
    """Draws one scene from the top row down, and each row from the left."""

    def __init__(self, random: Random, pens: list[Pen], width: int, height: int, phrase: Phrase | None) -> None:
        self.random = random
        self.phrase = phrase
        self.pens = pens
        self.canvas = Canvas(width, height)
        self.lines: list[Line] = []
        self.paper = paper_colour(random)
        self.has_wallpaper = random.random() < 0.07

    def paint(self) -> None:
        random = self.random
        if self.has_wallpaper:
            self.canvas.wallpaper(random, self.paper)
        else:
            self._background(self.canvas.bounds, self.paper)
        if not self.has_wallpaper and random.random() < 0.2:
            self._table()
            return
        for _ in range(random.choice([0, 0, 1, 3])):
            self._panel()
        share_of_rows = random.choice([1, 1, 0.9, 0.6])
        is_tight = random.random() < 0.3
        top = random.randint(-8, 10)
        while top < self.canvas.bounds.bottom:
            pen = random.choices(self.pens, [4] + [1] * (len(self.pens) - 1))[0]
            pitch = round(pen.capital_height * (random.uniform(1.35, 1.8) if is_tight else random.uniform(1.7, 3.2)))
            row = Box(0, top, self.canvas.bounds.right, top + pitch)
            if random.random() < share_of_rows:
                self._row(pen, row)
            else:
                self._row_without_text(pen, row)
            top += pitch

    def _panel(self) -> None:
        """A faint change of the background, which rows may cross."""
        left, right = sorted(self.random.sample(range(self.canvas.bounds.right), 2))
        top, bottom = sorted(self.random.sample(range(self.canvas.bounds.bottom), 2))
        self.canvas.fill(Box(left, top, right, bottom), shade_of(self.random, self.paper, 18))

    def _background(self, box: Box, paper: Floats) -> None:
        if self.random.random() < 0.2:
            ends = (shade_of(self.random, paper, 28), shade_of(self.random, paper, 28))
            self.canvas.gradient(box, *ends, is_vertical=self.random.random() < 0.7)
        else:
            self.canvas.fill(box, paper)

    def _line_colour(self, paper: Floats) -> Floats:
        """Often faint, but never invisible."""
        if self.random.random() < 0.35:
            return ink_colour(self.random, paper)
        while abs(((colour := shade_of(self.random, paper, 70)) - paper) @ BRIGHTNESS) < 14:
            continue
        return colour

    def _border(self, box: Box, paper: Floats) -> None:
        if self.random.random() < 0.75:
            self.canvas.frame(box, self._line_colour(paper))
            return
        shades = [any_grey(self.random, 220, 255), any_grey(self.random, 0, 160)]
        self.random.shuffle(shades)
        self.canvas.bevel(box, *shades)

    def _row_without_text(self, pen: Pen, row: Box) -> None:
        """Empty fields, separators, scroll bars and the icons of a tool bar."""
        random = self.random
        x = random.randint(0, 100)
        while x < row.right:
            (kind,) = random.choices(["field", "separator", "pattern", "icon", "space"], [5, 4, 1, 12, 2])
            width = random.choice([1, 2, random.randint(4, 120), random.randint(4, 120)])
            box = Box(x, row.top + 2, x + width, row.bottom - 1)
            if kind == "field":
                self._background(box, paper_colour(random))
                self._border(box, self.paper)
            elif kind == "separator":
                y = (row.top + row.bottom) // 2
                self.canvas.frame(Box(x, y, x + 12 + width, y + 1), self._line_colour(self.paper), random.randint(1, 3))
                width += 12
            elif kind == "pattern":
                step = random.randint(2, 4)
                self.canvas.view(box)[:: random.choice([1, step]), ::step] = self._line_colour(self.paper)
            elif kind == "icon":
                width = self._icon(pen, replace(row, left=x), self.paper, ink_colour(random, self.paper)) - x
            x += width + random.randint(3, 14)

    def _table(self) -> None:
        """Cells whose texts come close to the rules between them."""
        random = self.random
        pen = self.pens[0]
        bounds = self.canvas.bounds
        edges = [random.randint(0, 12)]
        while edges[-1] < bounds.right:
            edges.append(min(edges[-1] + round(pen.capital_height * random.uniform(3, 14)), bounds.right))
        is_right_aligned = [random.random() < 0.45 for _ in edges]
        padding = random.choice([1, 1, 2, 2, 3, 3, 4, 6])
        pitch = round(pen.capital_height * random.uniform(1.6, 2.5))
        has_level_rules = random.random() < 0.8
        papers = [self.paper, random.choice([self.paper, shade_of(random, self.paper, 25)])]
        rule = self._line_colour(self.paper)
        step = random.choice([1] * 9 + [2])
        for number, top in enumerate(range(random.randint(-8, 4), bounds.bottom, pitch)):
            paper = paper_colour(random) if random.random() < 0.08 else papers[number % 2]
            ink = ink_colour(random, paper)
            row = Box(0, top, bounds.right, top + pitch)
            self.canvas.fill(row, paper)
            for (left, right), is_right in zip(pairwise(edges), is_right_aligned, strict=False):
                writing = self._writing(pen, right - left - 2 * padding - 1)
                if writing and random.random() < 0.92:
                    x = right - padding - len(writing.ink) if is_right else left + 1 + padding
                    self._label(pen, writing, replace(row, left=x), paper, ink)
            is_visible = abs((rule - paper) @ BRIGHTNESS) >= 12
            row_rule = rule if is_visible else self._line_colour(paper)
            for x in edges:
                self.canvas.view(replace(row, left=x, right=x + 1))[::step] = row_rule
            if has_level_rules:
                self.canvas.frame(replace(row, bottom=top + 1), rule, step)

    def _row(self, pen: Pen, row: Box) -> None:
        random = self.random
        paper = self.paper
        has_room = row.bottom - row.top >= 1.65 * pen.capital_height
        if has_room and random.random() < 0.25 and not self.has_wallpaper:
            paper = shade_of(random, paper, 20) if random.random() < 0.5 else paper_colour(random)
            self._background(row, paper)
        has_dividers = has_room and random.random() < 0.08
        rule = self._line_colour(paper)
        if has_room and random.random() < 0.15:
            self.canvas.fill(replace(row, bottom=row.top + 1), rule)

        first_line = len(self.lines)
        ink = ink_colour(random, paper)
        x = random.randint(2, 40)
        while x < row.right - 2 * pen.capital_height:
            if random.random() < 0.15:
                ink = ink_colour(random, paper)
            if random.random() < 0.25:
                x = self._icon(pen, replace(row, left=x), paper, ink) + random.randint(1, pen.capital_height)
                if random.random() < 0.25:
                    continue
            x = self._text(pen, replace(row, left=x), paper, ink)
            x = self._gap(pen, replace(row, left=x), paper, rule if has_dividers else None, ink)
        if random.random() < 0.02:
            self._clip(pen, row, paper, random.uniform(0, 0.35))
            self.lines[first_line:] = [replace(line, is_clipped=True) for line in self.lines[first_line:]]
        elif random.random() < 0.025:
            # What is left cannot be read, and must give no text.
            self._clip(pen, row, paper, random.uniform(0.5, 0.9))
            self.lines[first_line:] = [replace(line, text="", spans=[]) for line in self.lines[first_line:]]

    def _gap(self, pen: Pen, row: Box, paper: Floats, divider: Floats | None, ink: Floats) -> int:
        """Draws what stands between two texts, and gives the column at which it ends."""
        random = self.random
        if divider is not None:
            x = row.left + random.choice([2, 3, 4, 6, random.randint(2, 50)])
            self.canvas.fill(replace(row, left=x, right=x + 1), divider)
            return x + random.randint(3, 8)
        if random.random() < 0.15:
            # The arrow of a menu, or the cross that closes a tab.
            largest = random.choice([1.1, 2.6])
            return self._icon(pen, replace(row, left=row.left + random.randint(3, 12)), paper, ink, largest) + 6
        least = max(SPACES_APART * pen.space_width + 1, 0.8 * pen.capital_height)
        return row.left + round(least + pen.capital_height * random.choice([0.5, 1, 3, 6]) * random.random())

    def _clip(self, pen: Pen, row: Box, paper: Floats, share_of_capitals: float) -> None:
        """Hides the top or the bottom of a row, as the edge of a window or of a scrolled pane does."""
        hidden = round(pen.capital_height * share_of_capitals)
        baseline = self._baseline(pen, row)
        above = replace(row, bottom=baseline - pen.capital_height + hidden)
        below = replace(row, top=baseline - hidden)
        cover = self.random.choice([above, below, below])
        self.canvas.fill(cover, shade_of(self.random, paper, 30))
        if self.random.random() < 0.6:
            self.canvas.frame(cover.grown(1, 0), self._line_colour(paper))

    def _baseline(self, pen: Pen, row: Box) -> int:
        return (row.top + row.bottom + pen.capital_height) // 2

    def _icon(self, pen: Pen, row: Box, paper: Floats, ink: Floats, largest: float = 2.6) -> int:
        """Its side is at most `largest` capital heights. Gives the column at which it ends."""
        side = min(row.bottom - row.top, round(pen.capital_height * largest * self.random.uniform(0.55, 1)))
        # Most small icons are drawn at this size, and are sharp only at it.
        side = 16 if 15 <= side <= 19 else max(side, 6)
        top = (row.top + row.bottom - side) // 2
        icons.draw(self.random, self.canvas, Box(row.left, top, row.left + side, top + side), paper, ink)
        self.lines.append(Line("", row.left, row.left + side, self._baseline(pen, row), pen.capital_height))
        return row.left + side

    def _writing(self, pen: Pen, width: int) -> Writing | None:
        """Some text that fits into so many pixels."""
        random = self.random
        drawable = fonts.characters_of(pen.font)
        if self.phrase:
            whole = "".join(character for character in self.phrase(random) if character in drawable)
        elif random.random() < 0.05 and 11 <= pen.size <= 30:
            (language,) = random.choices(list(OTHER_LANGUAGES), list(OTHER_LANGUAGES.values()))
            fallback = fonts.path_of(*random.choice(fonts.OTHER_SCRIPTS[language]))
            pen = replace(pen, fallback=fallback)
            letters = fonts.characters_of(fallback)
            whole = phrases.in_another_script(random, language)
            whole = "".join(c for c in whole if (c in drawable if alphabet.is_readable(c) else c in letters))
            whole = " ".join(whole.split())
        elif random.random() < (0.25 if pen.is_fixed_width else 0.04):
            # Only the typeface tells whether an empty oval is a zero, so these need many examples.
            whole = phrases.near_twin(random)
        else:
            whole = phrases.choose(random, drawable)
        text = pen.fit(whole, width)
        if text != whole and random.random() < 0.2:
            text = pen.fit(pen.fit(whole, width - 1.3 * pen.capital_height) + "...", width)
        return pen.write(random, text)

    def _text(self, pen: Pen, row: Box, paper: Floats, ink: Floats) -> int:
        """Draws a label, which may be that of a button or a field. Gives the column at which it ends."""
        random = self.random
        has_frame = row.bottom - row.top >= 2 * pen.capital_height and random.random() < 0.25
        left = row.left + (random.randint(2, 12) if has_frame else 0)
        writing = self._writing(pen, row.right - left - 2)
        if writing is None:
            return row.left
        right = left + len(writing.ink)
        if has_frame:
            right += random.choice([left - row.left, random.randint(2, 50)])
            frame = Box(row.left, row.top + 1, right, row.bottom)
            outside = paper
            paper = shade_of(random, paper, 30) if random.random() < 0.5 else paper_colour(random)
            ink = ink_colour(random, paper)
            self._background(frame, paper)
            self._border(frame, outside)
        self._label(pen, writing, replace(row, left=left), paper, ink)
        return right

    def _label(self, pen: Pen, writing: Writing, row: Box, paper: Floats, ink: Floats) -> None:
        label = Label(writing, row.left, self._baseline(pen, row), pen.capital_height)
        label.draw(self.random, self.canvas, paper, ink, has_shadow=self.has_wallpaper and self.random.random() < 0.7)
        self.lines.append(Line(writing.text, label.left, label.right, label.baseline, pen.capital_height, label.spans))
