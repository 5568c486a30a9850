"""The small things that made-up controls are drawn from."""

from dataclasses import replace

from .. import icons
from ..canvas import Box, Canvas, colour
from ..pens import Floats, Pen
from .looks import WHITE, Look, ink_on
from .shapes import Face, arrow, draw_face, draw_strokes, mixed, square
from .widgets import Control

CROSS = [[(0.0, 0.0), (1.0, 1.0)], [(1.0, 0.0), (0.0, 1.0)]]
MINUS = [(0.0, 0.5), (1.0, 0.5)]
UPRIGHT = [(0.5, 0.0), (0.5, 1.0)]


class Parts:
    def __init__(self, look: Look, canvas: Canvas) -> None:
        self.look = look
        self.canvas = canvas
        self.controls: list[Control] = []

    def face(self, box: Box, face: Face) -> None:
        draw_face(self.canvas, box, face, self.look.line)

    def text(self, text: str, box: Box, paint: Floats, alignment: float = 0, pen: Pen | None = None) -> Box:
        """Writes in the middle of a box's height, from its left to its right by `alignment`. Gives the text's box."""
        pen = pen or self.look.pen
        writing = pen.write(self.look.random, text)
        if writing is None or box.width <= 0:
            return Box(box.left, box.top, box.left, box.bottom)
        width = min(len(writing.ink), box.width)
        left = box.left + round(alignment * (box.width - width))
        baseline = box.top + (box.height + pen.capital_height) // 2
        coverage = writing.coverage[:, max(writing.ink.start - 1, 0) : writing.ink.start + width + 1]
        if paint is self.look.grey and self.look.is_classic:
            self.canvas.blend(left, baseline - writing.baseline + 1, coverage, WHITE)
        self.canvas.blend(left - 1, baseline - writing.baseline, coverage, paint)
        if text[0].isalpha() and self.look.has("accelerators", 0.25) and self.look.random.random() < 0.6:
            self.canvas.fill(Box(left, baseline + 1, left + pen.size // 2, baseline + 2), paint)
        return Box(left, baseline - pen.size, left + width, baseline + pen.size // 4)

    def arrow(self, box: Box, heading: str, paint: Floats, size: float = 1) -> None:
        side = max(5, round(self.look.em * size * self.look.number("arrow", 0.5, 0.8))) | 1
        place = square(*box.middle, side)
        draw_strokes(self.canvas, place, [arrow(heading)], paint, self.look.arrow_weight, self.look.is_smooth)

    def icon(self, box: Box, paint: Floats) -> None:
        icons.draw_picture(self.look.random, self.canvas, box, paint)

    def choice(self, box: Box, is_round: bool, states: set[str]) -> None:
        """The box of a check box, or the circle of a radio button."""
        look = self.look
        is_set = bool(states & {"on", "mixed"})
        face = look.field(states - {"focused"})
        radius = box.width if is_round else min(look.radius, box.width * look.number("mark corners", 0.05, 0.3))
        if is_round or not look.is_classic:
            border = look.grey if "disabled" in states else mixed(look.border, look.ink, look.number("marks", 0, 0.7))
            top = mixed(face.top, look.ink, 0.12) if look.family == "gradient" else face.top
            face = Face(top, face.bottom, look.accent if "hovered" in states else border, radius)
        paint = [look.ink, look.ink, look.accent, colour(33, 161, 33)][
            int(look.number("tick", 0, 4 - 3 * look.is_classic))
        ]
        paint = look.grey if "disabled" in states else paint
        if is_set and look.has("filled marks", 0.7 if look.family == "rounded" else 0.2) and not look.is_classic:
            fill = look.grey if "disabled" in states else look.accent
            face = Face(fill, fill, None, radius)
            paint = look.base if "disabled" in states else ink_on(fill)
        elif not is_set and not look.is_classic and look.has("hollow marks", 0.2):
            fill = look.shade(look.number("hollow mark", 0, 0.12))
            face = replace(face, top=fill, bottom=fill)
        is_bold = not look.is_classic and look.has("bold marks", 0.12)
        draw_face(self.canvas, box, face, look.line + is_bold)
        inset = round(box.width * look.number("dot", 0.18, 0.38))
        inner = box.grown(-inset, -inset)
        weight = look.scale * look.number("tick weight", 1.2, 2.4)
        if is_set and (is_round or ("mixed" in states and look.has("square when mixed", 0.5))):
            draw_face(self.canvas, inner, Face(paint, paint, None, box.width * is_round))
        elif "mixed" in states:
            draw_strokes(self.canvas, inner, [MINUS], paint, weight, look.is_smooth)
        elif is_set and look.has("crosses", 0.12):
            beyond = round(look.number("cross reach", 0, inset - 1))
            draw_strokes(self.canvas, inner.grown(beyond, beyond), CROSS, paint, weight, look.is_smooth)
        elif is_set:
            reach = look.number("tick reach", 0.03, 0.24)
            tick = [(reach, 0.52), (0.42, 0.9 - reach), (1 - reach, 0.08 + reach)]
            draw_strokes(self.canvas, box, [tick], paint, weight, look.is_smooth)

    def expander(self, box: Box, is_open: bool, paint: Floats) -> None:
        look = self.look
        if look.is_classic or look.has("plus signs", 0.25):
            frame = square(*box.middle, round(9 * look.scale) | 1)
            self.face(frame, Face(look.base, look.base, look.shade(0.5)))
            signs = [MINUS] if is_open else [MINUS, UPRIGHT]
            draw_strokes(self.canvas, frame.grown(-2, -2), signs, look.ink, 1, smooth=False)
        elif is_open and look.arrow_weight == 0 and look.has("corner when open", 0.5):
            corner = [(1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]
            draw_strokes(self.canvas, square(*box.middle, round(7 * look.scale)), [corner], paint, 0, look.is_smooth)
        else:
            self.arrow(box, "down" if is_open else "right", paint if is_open else mixed(paint, look.base, 0.3))
        self.controls.append(Control("expander", square(*box.middle, look.em), states={"on": is_open}))

    def scroll_bar(self, box: Box) -> None:
        look = self.look
        is_upright = box.height > box.width
        side, length = sorted([box.width, box.height])

        def span(start: int, end: int) -> Box:
            if is_upright:
                return Box(box.left, box.top + start, box.right, box.top + end)
            return Box(box.left + start, box.top, box.left + end, box.bottom)

        track = look.base if look.has("no track", 0.25) else look.shade(look.number("track", 0, 0.1))
        self.canvas.fill(box, mixed(look.paper, WHITE, 0.5) if look.is_classic else track)
        has_buttons = look.family in ("classic", "gradient")
        end = side if look.is_classic or look.has("scroll arrows", 0.6) else 0
        headings = ["up", "down"] if is_upright else ["left", "right"]
        for place, heading in zip([span(0, end), span(length - end, length)], headings, strict=True):
            if end and has_buttons:
                self.face(place, look.button(set()))
            if end:
                self.arrow(place, heading, look.shade(0.7), 0.85)
        room = length - 2 * end
        size = round(room * look.random.uniform(0.15, 0.8))
        start = end + round((room - size) * look.random.choice([0, 1, look.random.random()]))
        thumb = span(start, start + size)
        paint = look.shade(look.number("thumb", 0.17, 0.5))
        inset = round(side * look.number("thumb inset", 0, 0.4)) * (not has_buttons)
        face = look.button(set()) if has_buttons else Face(paint, paint, None, look.radius)
        self.face(thumb.grown(-inset * is_upright, -inset * (not is_upright)), replace(face, is_glossy=False))
        self.controls.append(Control("scroll_bar", box))
