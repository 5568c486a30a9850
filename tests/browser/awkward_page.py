"""The viewer's page with the picker, odd keys, a small window and lost links.

Usage: awkward_page.py URL RDPCTL EVENTS
"""

import subprocess
import sys
from pathlib import Path

from chromium import on_page, opened
from playwright.sync_api import expect


def await_text(text):
    subprocess.run([sys.argv[2], "text", "find", text, "--timeout", "20s"], check=True, capture_output=True)


with opened(sys.argv[1]) as page:
    state = page.locator("#state")
    expect(state).to_have_text("Watching")
    await_text("New invoice")

    page.get_by_role("button", name="Pick").click()
    page.mouse.click(*on_page(page, 95, 105))
    expect(page.locator("#locator")).to_have_value('session.target("New invoice")')
    for locator, found in [("locate('Details')", "matches"), ('target("Post")', "1 match"), ('target("a', "quote")]:
        page.locator("#locator").fill(locator)
        expect(page.locator("#found")).to_contain_text(found)

    with subprocess.Popen([sys.argv[2], "--agent-id", "clerk", "keyboard", "press", "shift", "--hold", "5s"]):
        while "Shift" not in Path(sys.argv[3]).read_text():
            page.wait_for_timeout(20)
        page.get_by_role("button", name="Take control").dblclick()
        expect(state).to_have_text("Waiting for keyboard.press of clerk to end")
    expect(state).to_contain_text("You have control")

    page.mouse.click(*on_page(page, 95, 105))
    page.mouse.click(4, 400)
    page.keyboard.type("margin ")
    page.evaluate("navigator.clipboard.writeText('stale')")
    page.locator("#clipboard").fill("remote ")
    page.get_by_role("button", name="Put on the remote clipboard").click()
    page.keyboard.press("Control+v")
    await_text("margin remote")
    page.evaluate("navigator.clipboard.writeText('local ')")
    page.keyboard.press("Shift+Insert")
    await_text("remote local")
    for chord in ["Control+a", "Control+x", "Control+v"]:
        page.keyboard.press(chord)
    expect(page.locator("#clipboard")).to_have_value("margin remote local ")
    await_text("margin remote local")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3})
    devtools.send("Input.insertText", {"text": "日本"})

    page.set_viewport_size({"width": 600, "height": 400})
    page.get_by_label("Zoom").select_option("1")
    assert page.locator("#desktop").bounding_box()["width"] == 1024
    page.screenshot(path="small.png")
    expect(page.locator("#steps li").first).to_be_in_viewport()
    expect(page.get_by_role("button", name="Give back control")).to_be_in_viewport()
    page.keyboard.press("Shift+Escape")
    expect(state).to_have_text("Watching")

    page.evaluate("new Promise((closed) => { socket.addEventListener('close', closed); socket.close(); })")
    expect(state).to_have_text("Watching")
    subprocess.run([sys.argv[2], "disconnect"], check=True, capture_output=True)
    page.wait_for_function("() => socket.readyState === WebSocket.CLOSED")
    expect(state).to_contain_text("Disconnected")
