"""Looks at the page that traced_script.py has written into this folder, after one step of version 1."""

from pathlib import Path

from chromium import opened
from playwright.sync_api import expect

# Whether the picture on the page is the file, in the rows under the panel's clock.
IS_THE_FILE = """async (bytes) => {
    const file = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
    const copy = new OffscreenCanvas(file.width, file.height).getContext('2d');
    copy.drawImage(file, 0, 0);
    const area = [380, 140, 440, 430];
    const shown = document.getElementById('picture').getContext('2d').getImageData(...area).data;
    return copy.getImageData(...area).data.every((value, index) => value === shown[index]);
}"""

with opened(Path("trace.html").resolve().as_uri()) as page:
    facts = page.locator("#facts")
    expect(page.locator(".run")).to_have_count(2)
    expect(page.locator(".named")).to_have_text(["Fill in the form", "Look through the invoices", "Approve"])
    for text in ["ambiguous_target", "traced_script.py:23", "waiting for"]:
        expect(facts).to_contain_text(text)
    expect(page.locator(".box.candidates").nth(9)).to_have_text("index 9")
    page.get_by_role("button", name="Before").click()
    expect(page.locator(".box.read", has_text="Nordwind").first).to_be_attached()
    assert page.evaluate(IS_THE_FILE, list(Path("last.png").read_bytes()))
    page.get_by_role("button", name="As read").click()
    page.screenshot(path="trace.png")

    page.locator("#steps li", has_text="target.fill").first.click()
    for text in ['fill_text="Nordwind"', "verified", "Typed by"]:
        expect(facts).to_contain_text(text)
    page.locator("#steps li", has_text="target.text").click()
    expect(facts.locator("dt:text('Returned') + dd")).to_have_text("Nordwind")
    page.locator("#steps li", has_text="Send is not").click()
    expect(page.locator(".box.read")).to_have_text(["Company"])
