"""A person at the viewer. Each line of standard input is something to do, as JSON, and gets a line in reply.

Usage: person_page.py URL
"""

import json
import sys

from chromium import on_page, opened
from playwright.sync_api import expect


def record():
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.get_by_role("button", name="Stop recording")).to_be_visible()
    expect(page.locator("#state")).to_contain_text("You have control")


def click(x, y):
    page.mouse.move(*on_page(page, x, y), steps=4)
    page.mouse.click(*on_page(page, x, y), delay=60)


def wheel(x, y):
    page.mouse.move(*on_page(page, x, y))
    page.mouse.wheel(0, 300)


def expect_at(x, y):
    page.get_by_role("button", name="Expect").click()
    click(x, y)


def stop(picture):
    page.get_by_role("button", name="Stop recording").click()
    expect(page.locator("#files")).to_be_visible()
    page.screenshot(path=picture)
    return page.locator("#script").text_content()


with opened(sys.argv[1]) as page:
    expect(page.locator("#state")).to_have_text("Watching")
    deeds = {
        "record": record,
        "click": click,
        "wheel": wheel,
        "expect": expect_at,
        "stop": stop,
        "type": lambda text: page.keyboard.type(text, delay=40),
        "press": page.keyboard.press,
    }
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(deeds[name](*arguments)), flush=True)
