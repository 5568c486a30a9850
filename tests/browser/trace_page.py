"""Steps through a trace whose second step is a click. Usage: trace_page.py PAGE X Y"""

import sys
from pathlib import Path

from chromium import marked_point, opened
from playwright.sync_api import expect

with opened(Path(sys.argv[1]).as_uri()) as page:
    expect(page.locator("#position")).to_have_text("Run 1, step 5 of 6")
    for _ in range(3):
        page.keyboard.press("ArrowUp")
    expect(page.locator(".mark")).to_have_text("clerk")
    assert marked_point(page, page.locator(".mark"), 1024) == [int(number) for number in sys.argv[2:]]
    page.get_by_role("button", name="Next failure").click()
    expect(page.locator("#views button")).to_have_text(["Failure", "Before", "After"])
    for text in ["</script><img", "Post and close"]:
        expect(page.locator("#facts")).to_contain_text(text)
    expect(page).to_have_title("Trace")
    expect(page.locator("img")).to_have_count(0)
