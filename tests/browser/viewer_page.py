"""Watches and takes over. Usage: viewer_page.py URL RDPCTL"""

import base64
import subprocess
import sys
from pathlib import Path

from chromium import marked_point, on_page, opened
from playwright.sync_api import expect


def rdpctl(*arguments):
    return subprocess.run([sys.argv[2], *arguments], check=False, capture_output=True).returncode


def at(x, y):
    return on_page(page, x, y)


with opened(sys.argv[1]) as page:
    expect(page.locator("#state")).to_have_text("Watching")
    assert rdpctl("--agent-id", "clerk", "locate", "New invoice", "--click") == 0
    assert rdpctl("--agent-id", "clerk", "keyboard", "type", "Alpine Tools & Co.") == 0
    assert rdpctl("--agent-id", "auditor", "locate", "Details", "--click") == 1
    assert rdpctl("--agent-id", "auditor", "mouse", "click", "520", "170") == 0
    assert rdpctl("--agent-id", "clerk", "locate", "Post", "--exact", "--click") == 0
    assert rdpctl("--agent-id", "auditor", "locate", "Booked for", "--wait", "20s") == 0
    expect(page.locator(".mark")).to_have_text(["clerk", "auditor"])
    assert marked_point(page, page.locator(".mark").last, 1024) == [520, 170]
    assert rdpctl("wait-until-stable", "--quiet", "1s") == rdpctl("screenshot") == 0
    canvas = page.evaluate("document.getElementById('desktop').toDataURL()")
    Path("canvas.png").write_bytes(base64.b64decode(canvas.partition(",")[2]))
    page.screenshot(path="page.png")

    markup = "<img src=x onerror=alert(1)>"
    assert rdpctl("--agent-id", markup, "keyboard", "press", markup) == 2
    expect(page.locator("#steps li").first).to_contain_text(markup)
    expect(page.locator("img")).to_have_count(0)

    page.mouse.click(*at(655, 155))
    page.get_by_role("button", name="Take control").click()
    expect(page.locator("#state")).to_contain_text("You have control")
    assert rdpctl("keyboard", "press", "a", "--timeout", "200ms") == 1
    page.mouse.click(*at(785, 285))
    page.mouse.wheel(0, 240)
    page.mouse.click(*at(95, 105))
    page.keyboard.type("Nordwind Gmbhx")
    page.keyboard.press("Backspace")
    page.evaluate("navigator.clipboard.writeText(', pasted')")
    page.keyboard.press("Control+v")
    assert rdpctl("locate", "pasted", "--wait", "20s") == 0
    page.keyboard.press("Control+a")
    page.keyboard.press("Control+c")
    expect(page.locator("#clipboard")).to_have_value("Nordwind Gmbh, pasted")

    page.get_by_role("button", name="Give back control").click()
    assert rdpctl("mouse", "right-click", "905", "405") == rdpctl("disconnect") == 0
    expect(page.locator("#state")).to_contain_text("Disconnected")
