"""A page in headless Chromium that may log no error."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright


@contextmanager
def opened(url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
        context = browser.new_context(viewport={"width": 1400, "height": 724})
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        expect.set_options(timeout=30_000)
        page.goto(url)
        yield page
        assert not errors, errors
        browser.close()


def marked_point(page, mark, width):
    """Where a mark's middle is, in the desktop's pixels."""
    box, screen = mark.bounding_box(), page.locator("#screen").bounding_box()
    scale = width / screen["width"]
    return [int((box[axis] + box["width"] / 2 - screen[axis]) * scale) for axis in "xy"]


def on_page(page, x, y):
    """Where a pixel of the remote desktop is on the viewer's page."""
    desktop = page.locator("#desktop")
    box = desktop.bounding_box()
    scale = box["width"] / desktop.evaluate("canvas => canvas.width")
    return box["x"] + (x + 0.5) * scale, box["y"] + (y + 0.5) * scale
