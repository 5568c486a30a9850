"""Measures the library's finder of controls: on the looks that training leaves out, or on labelled screens."""

import argparse
import json
import subprocess
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from . import alphabet
from .canvas import Box
from .forms import catalogue
from .forms.widgets import Control, load_truth

FIND_CONTROLS = ["cargo", "run", "--quiet", "-p", "rdp-ocr", "--example", "find_controls", "--"]
ROWS = {"ListItem", "TreeItem", "MenuItem"}
# A tree without a branch in view looks like a list, and so does a menu without its bar.
KINDS = {"button": {"Button"}, "edit": {"Field"}, "combo_box": {"DropDown"}, "check_box": {"CheckBox"}}
KINDS |= {"radio_button": {"RadioButton"}, "tab": {"Tab"}, "header": {"Heading"}, "scroll_bar": {"ScrollBar"}}
KINDS |= {"menu_item": ROWS, "list_item": ROWS, "tree_item": ROWS, "image": {"Icon", "Button"}, "window": {"Window"}}
ON = {"check_box": "checked", "radio_button": "checked"}
OPERABLE = {"Button", "Field", "DropDown", "CheckBox", "RadioButton", "Tab"}
Found = dict[str, Any]


def _holds_middle(box: Box, other: Box) -> bool:
    x, y = other.middle
    return box.left <= x < box.right and box.top <= y < box.bottom


def _is_at(wanted: Control, box: Box) -> bool:
    """A spin box may be found with its buttons, though its truth is only its text."""
    begins_alike = max(abs(box.left - wanted.box.left), abs(box.top - wanted.box.top)) <= 3
    is_with_buttons = wanted.role == "edit" and begins_alike and box.width < wanted.box.width + 3 * box.height
    return _holds_middle(wanted.box.grown(1, 1), box) or (is_with_buttons and _holds_middle(box, wanted.box))


def _is_same_name(found: str, wanted: str, may_be_cut: bool) -> bool:
    """It has to be the right text. How well that is read is measured apart."""
    found, wanted = (text.translate(alphabet.FOLDING).lower().rstrip(":. ") for text in (found, wanted))
    return SequenceMatcher(None, found, wanted[: max(len(found), 3)] if may_be_cut else wanted).ratio() >= 0.75


def _judge(wanted: Control, found: list[Found]) -> tuple[str, Found | None]:
    there = [control for control in found if _is_at(wanted, Box(*control["box"]))]
    of_its_kind = [control for control in there if control["kind"] in KINDS[wanted.role]]
    if not of_its_kind:
        return f"taken for {[control['kind'] for control in there]}", None
    may_be_cut = wanted.role in ("list_item", "tree_item", "header")
    named = [control for control in of_its_kind if _is_same_name(control["name"], wanted.name, may_be_cut)]
    if wanted.name and not named:
        return f"named {of_its_kind[0]['name']!r}", None
    return "", (named or of_its_kind)[0]


def _count(picture: Path, truth: list[Control], found: list[Found], prints_errors: bool) -> Counter[str]:
    counts = Counter[str]()
    errors = []
    for wanted in truth:
        is_empty_row = wanted.role == "list_item" and not wanted.name
        if wanted.role not in KINDS or is_empty_row:
            continue
        fault, control = _judge(wanted, found)
        counts.update({"controls": 1, "found": bool(control), f"{wanted.role}s": 1, wanted.role: bool(control)})
        errors += [f"{wanted} is {fault}"] * bool(fault)
        for state, is_so in wanted.states.items():
            name = ON.get(wanted.role, "selected") if state == "on" else state
            if control and name in control["states"]:
                told = control["states"][name]
                counts.update({"states": 1, "told": told is not None, "right": told == is_so})
                errors += [f"{wanted} is given as {name}: {told}"] * (told not in (None, is_so))
    for control in found:
        box = Box(*control["box"])
        if control["kind"] in OPERABLE and not any(_is_at(wanted, box) for wanted in truth):
            counts["invented"] += 1
            errors.append(f"invented {control['kind']} {control['name']!r} {control['box']}")
    for error in errors * prints_errors:
        print(f"  {picture.parent.name}/{picture.name}: {error}")
    return counts


def _measure(name: str, pictures: list[Path], truths: list[Path], prints_errors: bool) -> Counter[str]:
    printed = subprocess.run([*FIND_CONTROLS, *pictures], stdout=subprocess.PIPE, check=True).stdout
    counts = Counter[str]()
    for picture, truth, line in zip(pictures, truths, printed.splitlines(), strict=True):
        counts.update(_count(picture, load_truth(truth)[0], json.loads(line)["controls"], prints_errors))
    _report(name, counts)
    return counts


def _report(name: str, counts: Counter[str]) -> None:
    print(
        f"{name}: {counts['found'] / counts['controls']:.1%} of {counts['controls']} controls found, and "
        f"{counts['invented']} invented; "
        f"{counts['told'] / counts['states']:.1%} of {counts['states']} states told, and "
        f"{counts['right'] / max(counts['told'], 1):.2%} of those right"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--errors", action="store_true", help="print each control that was missed, and each wrong state"
    )
    parser.add_argument("--windows", type=Path, help="the folder of the screenshots that windows_labels describes")
    options = parser.parse_args()
    total = Counter[str]()
    if options.windows:
        labels = sorted((Path(__file__).parent / "windows_labels").glob("*.json"))
        total = _measure("Windows", [options.windows / f"{file.stem}.png" for file in labels], labels, options.errors)
    else:
        for batch in catalogue.HELD_OUT:
            total.update(_measure(batch.folder.name, batch.pictures(), batch.pictures(), options.errors))
        _report("All", total)
    print(", ".join(f"{role} {total[role]} of {total[f'{role}s']}" for role in KINDS if total[f"{role}s"]))


if __name__ == "__main__":
    main()
