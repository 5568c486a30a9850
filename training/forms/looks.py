"""Made-up looks, after the families that Windows and business programs have had."""

from dataclasses import replace
from functools import cached_property
from random import Random

from .. import fonts
from ..canvas import BRIGHTNESS, any_colour, any_grey, colour
from ..labels import SELECTIONS
from ..pens import CLEARTYPE_FILTERS, Floats, Pen
from .shapes import Face, mixed

WHITE = colour(255, 255, 255)
BLACK = colour(0, 0, 0)
FAMILIES = {"classic": 2, "gradient": 3, "flat": 4, "rounded": 4}
# Each font with its bold.
FONTS = [
    ("winstrap@0.5.12", "selawk.ttf", "selawkb.ttf"),
    ("winstrap@0.5.12", "selawk.ttf", "selawkb.ttf"),
    ("fonts-wine", "tahoma.ttf", "tahomabd.ttf"),
    ("fonts-liberation2", "LiberationSans-Regular.ttf", "LiberationSans-Bold.ttf"),
    ("fonts-dejavu-core", "DejaVuSans.ttf", "DejaVuSans-Bold.ttf"),
    ("fonts-crosextra-carlito", "Carlito-Regular.ttf", "Carlito-Bold.ttf"),
    ("fonts-liberation2", "LiberationSerif-Regular.ttf", "LiberationSerif-Bold.ttf"),
    ("fonts-open-sans", "OpenSans-Regular.ttf", "OpenSans-Semibold.ttf"),
    ("fonts-roboto-unhinted", "Roboto-Regular.ttf", "Roboto-Bold.ttf"),
]


def is_light(paint: Floats) -> bool:
    return bool(paint @ BRIGHTNESS > 135)


def ink_on(paint: Floats) -> Floats:
    return BLACK if is_light(paint) else WHITE


class Look:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.family = random.choices(list(FAMILIES), list(FAMILIES.values()))[0]
        self.is_classic = self.family == "classic"
        self.scale = random.choices([1, 1.25, 1.5, 2], [12, 3, 3, 2])[0]
        self.em = round(random.choice([11, 11, 12, 12, 12, 13, 14, 15]) * self.scale)
        self.line = 2 if self.scale >= 1.5 and random.random() < 0.5 else 1
        self._choose_pens()
        self._choose_colours()
        radii = {"classic": 0, "gradient": random.uniform(0, 4), "flat": 0, "rounded": random.uniform(2.5, 7)}
        self.radius = radii[self.family] * self.scale
        is_roomy = self.family == "rounded" and random.random() < 0.6
        self.height = self.ems(2, 2.7) if is_roomy else self.ems(1.5, 2.1)
        self.row_height = self.ems(1.7, 2.5) if is_roomy else self.ems(1.15, 1.8)
        self.mark = self.ems(1, 1.4)
        self.padding = self.ems(0.4, 0.9) if is_roomy else self.ems(0.2, 0.5)
        self.is_smooth = not self.is_classic and random.random() < 0.8
        # Arrows are filled if this is 0.
        self.arrow_weight = 0 if self.is_classic or random.random() < 0.45 else self.scale * random.uniform(1, 2)
        self.habits: dict[str, float] = {}

    def ems(self, least: float, most: float) -> int:
        return round(self.em * self.random.uniform(least, most))

    def number(self, habit: str, least: float = 0, most: float = 1) -> float:
        """A number that stays the same throughout this look."""
        return least + (most - least) * self.habits.setdefault(habit, self.random.random())

    def has(self, habit: str, share: float) -> bool:
        return self.number(habit) < share

    def shade(self, share: float) -> Floats:
        """A colour between the window's and its text's."""
        return mixed(self.paper, self.ink, share)

    def _choose_pens(self) -> None:
        package, *names = self.random.choice(FONTS)
        hinting = self.random.choice(["vertical", "font's own", "full", "bitmap" if self.is_classic else "full"])
        cleartype = None if hinting == "bitmap" else self.random.choice([None, *CLEARTYPE_FILTERS])
        fallback = fonts.path_of("fonts-liberation2", "LiberationSans-Regular.ttf")
        gamma = self.random.uniform(0.7, 1.3)
        regular, bold = (fonts.path_of(package, name) for name in names)
        self.pen = Pen(regular, self.em, hinting, cleartype, gamma=gamma, fallback=fallback)
        self.bold_pen = replace(self.pen, font=bold)

    def _choose_colours(self) -> None:
        random = self.random
        self.is_dark = not self.is_classic and random.random() < 0.2
        if self.is_dark:
            self.paper = random.choice([any_grey(random, 20, 70), any_colour(random, 25, 65)])
            self.ink = any_grey(random, 200, 255)
            self.base = (self.paper + any_grey(random, -22, 25)).clip(0, 255)
        else:
            papers = [colour(240, 240, 240), WHITE, any_grey(random, 225, 252), any_colour(random, 210, 252)]
            classic = [colour(212, 208, 200), colour(192, 192, 192), colour(240, 240, 240), colour(236, 233, 216)]
            self.paper = random.choice(classic if self.is_classic else papers)
            self.ink = BLACK if self.is_classic or random.random() < 0.6 else any_grey(random, 15, 80)
            self.base = WHITE if random.random() < 0.9 else any_colour(random, 235, 255)
        if not self.is_classic and random.random() < 0.25:
            # Many themes tint all their greys, and write in one of them.
            tint = any_colour(random, -9, 9)
            self.paper = (self.paper + tint).clip(0, 255)
            self.ink = mixed(self.ink, self.paper + 3 * tint, random.uniform(0.1, 0.35)).clip(0, 255)
            self.base = (self.base + tint * self.is_dark).clip(0, 255)
        self.accent = random.choice([colour(0, 120, 215), colour(0, 95, 184), any_colour(random, 0, 200)])
        pale = mixed(self.base, self.accent, random.uniform(0.15, 0.4))
        self.selection = random.choice([*SELECTIONS, self.accent, pale, pale, mixed(self.base, self.ink, 0.17)])
        self.border = mixed(self.shade(random.uniform(0.13, 0.6)), self.accent, random.choice([0, 0, 0.3]))
        if self.is_dark and random.random() < 0.5:
            self.border = mixed(self.paper, BLACK, random.uniform(0.25, 0.7))
        self.grey = self.shade(random.uniform(0.22, 0.56))

    @cached_property
    def raised(self) -> tuple[tuple[Floats, Floats], ...]:
        return (WHITE, self.shade(0.75)), (self.paper, self.shade(0.38))

    def field(self, states: set[str]) -> Face:
        fill = self.base
        border: Floats | None = self.border
        if "disabled" in states:
            fill = self.shade(self.number("disabled field", 0, 0.07))
            border = mixed(self.border, self.paper, self.number("disabled border", 0.2, 0.6))
        if self.is_classic:
            return Face(fill, fill, bevels=((self.shade(0.38), WHITE), (self.shade(0.75), self.paper)))
        if self.has("sunken fields", 0.12):
            return Face(fill, fill, bevels=((self.shade(0.4), self.shade(0.2)),))
        is_lit = "focused" in states and self.has("lit focus", 0.75)
        underline = None
        if self.has("underlined fields", 0.22):
            underline = self.accent if is_lit else self.grey if "disabled" in states else self.shade(0.5)
            border = None if self.has("only underlined", 0.25) else self.shade(0.09)
        elif is_lit:
            border = self.accent
        elif "hovered" in states:
            border = self.shade(0.8)
        return Face(fill, fill, border, self.radius * (not self.has("square fields", 0.25)), underline)

    def button(self, states: set[str]) -> Face:
        if self.is_classic:
            bevels = ((BLACK, BLACK), *self.raised) if "default" in states else self.raised
            return Face(self.paper, self.paper, bevels=bevels)
        fill = (self.paper + self.number("button", -28, 22)).clip(0, 255)
        if self.has("buttons like fields", 0.15):
            fill = mixed(self.base, self.paper, self.number("button shade", 0, 0.6))
        elif self.has("tinted buttons", 0.15):
            fill = mixed(fill, colour(255, 225, 120) if self.has("yellow", 0.4) else self.accent, 0.35)
        border: Floats | None = mixed(self.border, self.ink, self.number("button border", 0, 0.2))
        if abs(fill - self.paper).max() > 12 and self.has("borderless buttons", 0.25):
            border = None
        if "disabled" in states:
            fill = self.shade(self.number("disabled button", 0, 0.15))
            return Face(fill, fill, None if border is None else mixed(border, self.paper, 0.4), self.radius)
        if "default" in states and self.has("filled default", 0.4):
            fill = self.accent
        elif "hovered" in states:
            fill = mixed(fill, self.accent, 0.15)
        if states & {"default", "hovered", "focused"}:
            border = self.accent
        slope = self.number("slope", 5, 20) if self.family == "gradient" else 0
        top = (fill + slope).clip(0, 255)
        return Face(top, (fill - slope).clip(0, 255), border, self.radius, is_glossy=self.has("glossy", 0.3))

    def text_on(self, fill: Floats, states: set[str]) -> Floats:
        if "disabled" in states:
            return self.grey
        return self.ink if is_light(fill) == is_light(self.paper) else ink_on(fill)
