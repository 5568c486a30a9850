"""The scenarios that every language runs. tests/e2e/lab/languages/scenarios.rs describes and judges them."""

import asyncio
import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest

import rdp_automation as rdp

PAD_COLOUR = bytes([0x7F, 0x96, 0xB2, 0xFF])


async def clipboard(session):
    await session.clipboard.set("Grüße")
    await session.run("xclip -o -selection clipboard >clipboard.txt")
    assert await session.clipboard.get() == "Grüße"


async def command(session):
    result = await session.run("echo ran >>marks; cat; exit 3", stdin="Grüße")
    assert (result.exit_code, result.stdout) == (3, "Grüße")


async def file(session):
    Path("out").write_bytes(b"\x00\xff")
    assert (await session.files.push("out", "pushed")).delivery == "verified"
    await session.files.pull("pushed", "back")
    assert Path("back").read_bytes() == b"\x00\xff"


async def element(session):
    assert (await session.element("role=edit", index=0).fill("Müller")).delivery == "verified"
    assert (await session.element("Post").click()).element.role == "button"


async def scripting(session):
    await session.set_default_timeout(60)
    booked, notes = session.element("~Booked*"), session.element("role=text Notes")
    first = await session.wait_for_any({"posted": booked, "refused": session.element("Period closed")})
    assert (first.name, await booked.is_visible()) == ("posted", True)
    await session.target("Post").expect(text="Post")
    await session.element("Details", near=notes, within=session.window()).expect(count=1)
    with pytest.raises(rdp.ExpectationFailedError, match="waiting for"):
        await booked.expect(count=0, timeout=0)
    popup = await session.on_popup(when=booked, click=session.element("New invoice"), times=1)
    await notes.hover()
    assert (await session.remove_popup(popup.name)).dismissed == 1
    await notes.click(offset=(0, 30))
    await notes.drag_to(booked)


async def error(session):
    with pytest.raises(rdp.AmbiguousTargetError) as caught:
        await session.element("Details").click()
    assert (caught.value.code, caught.value.delivery) == ("ambiguous_target", "not_delivered")
    assert len(caught.value.details["candidates"]) == 2


async def cancel_in_mid_drag(session):
    drag = asyncio.ensure_future(session.mouse.drag([(620, 120), (940, 440)], duration=100, timeout=200))
    while (await session.mouse.pointer()).position != (620, 120):
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.2)
    drag.cancel()
    await session.mouse.click(700, 400)
    assert drag.cancelled()


async def garbage_collection(session):
    pixels = (await session.frame()).pixels
    for _ in range(100):
        await session.frame()
    gc.collect()
    assert pixels[(300 * 1280 + 800) * 4 :][:4] == PAD_COLOUR


async def fork(session):
    if sys.platform == "win32":
        # Windows starts a child afresh, so that can use the library.
        subprocess.run([sys.executable, "-c", "import rdp_automation; rdp_automation.models.status()"], check=True)
    else:
        assert_forked_child_is_refused(session)
    assert (await session.info()).connected


def assert_forked_child_is_refused(session):
    if (child := os.fork()) == 0:
        try:
            asyncio.events._set_running_loop(None)
            asyncio.run(session.info())
        except rdp.ForkedError:
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


async def main():
    account = {"username": os.environ["RDP_USERNAME"], "password": os.environ["RDP_PASSWORD"]}
    route = {"port": int(os.environ["RDP_PORT"]), "proxy": os.environ["RDP_TEST_PROXY"]}
    session = await rdp.aio.connect(os.environ["RDP_HOST"], **route, **account)
    await session.agent.start()
    for scenario in (clipboard, command, file, element, scripting, error, cancel_in_mid_drag, garbage_collection, fork):
        await scenario(session)
        print(scenario.__name__)

    frame, events = await session.frame(), session.events("disconnected")
    wait = asyncio.ensure_future(session.wait_for_change(region=(0, 0, 5, 5), timeout=100))
    await asyncio.sleep(0.1)
    await session.close()
    with pytest.raises(rdp.NotConnectedError):
        await wait
    assert [event.kind async for event in events] == ["disconnected"]
    print("close_during_a_wait")
    await session.close()
    print("double_close")
    del session, events, wait
    gc.collect()
    assert frame.pixels[(300 * 1280 + 800) * 4 :][:4] == PAD_COLOUR
    print("frame_outlives_its_session")


asyncio.run(main())
