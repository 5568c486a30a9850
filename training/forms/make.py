"""Draws the forms of every look that is not in the cache yet. It needs Debian's own Python, for GTK and Qt."""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
from random import Random

from .catalogue import FOLDER, HELD_OUT, TRAINED, Batch

# This share of a toolkit's pictures are menus, if it can draw them.
MENUS = {"drawn": 0.08, "qt": 0.06, "gtk": 0.08}


def _draw(batch: Batch) -> None:
    partial = batch.folder.with_name(batch.folder.name + ".part")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    menus = round(batch.count * MENUS.get(batch.toolkit, 0))
    pictures = [partial / f"{'menu' if number < menus else 'form'}{number}.png" for number in range(batch.count)]
    importlib.import_module(f"{__package__}.{batch.toolkit}").make(Random(batch.folder.name), batch.look, pictures)
    partial.rename(batch.folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, help="draw only this one, in this process")
    parser.add_argument("toolkits", nargs="*", help="by default all")
    options = parser.parse_args()
    batches = TRAINED + HELD_OUT
    if options.batch is not None:
        _draw(batches[options.batch])
        return
    # A toolkit takes its look when it starts, so each batch has a process and an X server of its own.
    for number, batch in enumerate(batches):
        if not batch.folder.exists() and batch.toolkit in (options.toolkits or [batch.toolkit]):
            print(batch.folder.relative_to(FOLDER), flush=True)
            look = (
                dict(zip(["GTK_THEME", "GDK_SCALE"], batch.look.split(), strict=True)) if batch.toolkit == "gtk" else {}
            )
            command = ["xvfb-run", "-a", "-s", "-screen 0 2400x1600x24", sys.executable, "-m", __spec__.name]
            subprocess.run(
                [*command, "--batch", str(number)], env=os.environ | look | {"NO_AT_BRIDGE": "1"}, check=True
            )


if __name__ == "__main__":
    main()
