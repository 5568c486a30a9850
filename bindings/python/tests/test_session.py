"""The Python package against a lab desktop. The Rust test `packaged_python_suite` starts that and runs these."""

import asyncio
import gc
import io
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest
from PIL import Image

import rdp_automation as rdp

HOST = f"{os.environ['RDP_HOST']}:{os.environ['RDP_PORT']}"
OPTIONS = {"username": os.environ["RDP_USERNAME"], "password": os.environ["RDP_PASSWORD"], "width": 1000, "height": 600}
PAD_COLOUR = bytes([0x7F, 0x96, 0xB2, 0xFF])
STILL_CORNER = (0, 0, 5, 5)


def expect(kind, **facts):
    """Waits until the form's newest report of a kind has these facts."""
    deadline = time.monotonic() + 30
    path = Path(os.environ["RDP_TEST_EVENTS"])
    while True:
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        events = [event for event in map(json.loads, lines) if event["event"] == kind]
        if events and facts.items() <= events[-1].items():
            return
        assert time.monotonic() < deadline, events[-1:]
        time.sleep(0.02)


@pytest.fixture
def session():
    with rdp.connect(HOST, **OPTIONS) as session:
        expect("ready")
        yield session


def test_results_are_typed(session, tmp_path):
    info = session.info()
    assert (info.width, info.server, info.disconnect) == (1000, "xrdp", None)
    shot = session.screenshot(region=(10, 20, 30, 40), format="jpeg")
    assert shot.region == rdp.Rect(10, 20, 30, 40)
    assert shot.data.startswith(b"\xff\xd8")
    assert session.screenshot(tmp_path / "a.png").frame_hash == session.frame().hash
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert [match.center_y > 200 for match in session.locate("Details").all()] == [False, True]
    assert rdp.models.status().loaded


def test_finding_and_reading(session):
    assert session.locate(r"post\b.+", regex=True, near="Post").find().text == "Post and close"
    assert session.read_text((0, 400, 400, 70)) == "Post\tPost and close"
    assert [[cell.text for cell in row] for row in session.read_table((0, 140, 590, 120))] == [
        ["Customer", "Details"],
        ["Notes", "Details"],
    ]
    title = session.locate("Ledger").screenshot()
    assert title.screenshot.data.startswith(b"\x89PNG")
    assert "Ledger" in [line.text for line in rdp.ocr.read(data=session.screenshot().data)]
    (found,) = title.matches
    cut = session.screenshot(region=(found.x, found.y, found.width, found.height)).data
    assert session.locate_image(data=cut).find().center_x == found.center_x
    with pytest.raises(rdp.MeasurementsDisagreeError):
        session.click_at(700, 200, confirm=(700, 300))
    assert session.click_at(700, 200, confirm=(704, 210)).point == (702, 205)
    expect("button-release", x=702, y=205)


def test_a_pack_is_chosen_by_the_script_of_the_query(session):
    with pytest.raises(rdp.ModelsUnavailableError, match="korean"):
        session.locate("확인").all()
    assert session.locate("Detaилs").all() == []
    try:
        rdp.models.load(pack="cyrillic", recognizer=os.environ["RDP_TEST_RECOGNIZER"])
        assert [match.text for match in session.locate("Detaилs").all()] == ["Detaилs"] * 2
        assert len(session.locate("Details", pack="standard").all()) == 2
        with pytest.raises(rdp.ModelsUnavailableError, match=r"text-detection\.rten"):
            rdp.models.load(engine="ocrs")
        status = rdp.models.status()
        assert (status.engine, status.packs) == ("builtin", ["standard", "cyrillic", "greek"])
        assert rdp.models.load(engine="pp_ocr").packs == ["standard"]
        assert len(session.locate("Details").all()) == 2
    finally:
        rdp.models.load()


def test_a_plain_click_waits_its_turn_and_reports_a_refusal(session):
    with ThreadPoolExecutor() as pool:
        held = pool.submit(session.keyboard.press, "ctrl", hold=1)
        expect("key_down", key="Control_L")
        assert session.mouse.click(662, 362) == held.result() == rdp.Action("delivered")
    expect("button-release", x=662, y=362)
    for x in (5000, 2**32 + 662, -1, 662.5):
        with pytest.raises(rdp.InvalidRequestError):
            session.mouse.click(x, 1)


def test_acting_and_waiting(session):
    frame = session.frame()
    assert session.mouse.click(90, 105).delivery == "delivered"
    expect("clicked", label="New invoice")
    assert session.keyboard.type("Grüße").method == "clipboard"
    expect("customer", text="Grüße")
    changed = session.wait_for_change(since=frame.seq, region=rdp.Rect(140, 150, 280, 34), timeout=20.0)
    assert changed.seq > frame.seq
    assert all(box.x >= 140 for box in changed.damage)
    session.mouse.drag([(620, 120), rdp.Point(700, 130)], modifiers=["ctrl"])
    expect("button-release", x=700, y=130, modifiers=["ctrl"])
    session.clipboard.set(image=session.screenshot(region=STILL_CORNER).data)
    assert session.clipboard.get() is None
    assert session.clipboard.get_image().startswith(b"\x89PNG")


def test_errors_have_a_class_a_code_and_a_delivery(session):
    with pytest.raises(rdp.AmbiguousTargetError) as caught:
        session.locate("Post").click()
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.delivery, error.safe_to_retry) == ("ambiguous_target", "not_delivered", True)
    assert [match["line"] for match in error.details["candidates"]] == ["Post", "Post and close"]
    with pytest.raises(TimeoutError, match=r"0\.1 s"):
        session.wait_for_change(region=STILL_CORNER, timeout=0.1)
    for bad in ({"x": "left", "y": 1}, {"x": object(), "y": 1}, {"x": 1, "y": 1, "timeout": float("nan")}):
        with pytest.raises(rdp.InvalidRequestError):
            session.mouse.move(**bad)
    with pytest.raises(rdp.InvalidRequestError):
        session.keyboard.type("\ud800")


def test_pixels_are_shared_and_outlive_everything_else():
    session = rdp.connect(HOST, **OPTIONS)
    frame = session.frame()
    pixels = frame.pixels[(300 * frame.width + 800) * 4 :]
    assert pixels.readonly
    assert len(frame.pixels) == 1000 * 600 * 4
    session.close()
    session.close()
    with pytest.raises(rdp.NotConnectedError):
        session.frame()
    del session, frame
    gc.collect()
    assert pixels[:4] == PAD_COLOUR


def test_ctrl_c_cancels_and_releases(session):
    def interrupt():
        expect("key_down", key="Control_R")
        signal.raise_signal(signal.SIGINT)

    # A shell leaves the signal ignored in a program that it runs in the background.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        session.keyboard.press("rctrl", hold=100, timeout=200)
    expect("key_up", key="Control_R")


def test_asyncio():
    async def main():
        async with await rdp.aio.connect(HOST, **OPTIONS) as session:
            waits = [
                asyncio.ensure_future(session.wait_for_change(region=STILL_CORNER, timeout=100)) for _ in range(100)
            ]
            holding = asyncio.ensure_future(session.keyboard.press("rshift", hold=100, timeout=200))
            await asyncio.to_thread(expect, "key_down", key="Shift_R")
            holding.cancel()
            await asyncio.to_thread(expect, "key_up", key="Shift_R")
            await session.locate("Post", exact=True).click()
            await asyncio.to_thread(expect, "clicked", label="Post")
        return await asyncio.gather(*waits, return_exceptions=True)

    assert {type(outcome) for outcome in asyncio.run(main())} == {rdp.NotConnectedError}


def test_a_forked_child_gets_an_error_and_leaves_the_session_alone(session):
    if (child := os.fork()) == 0:
        try:
            session.frame()
        except rdp.ForkedError:
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    session.mouse.click(650, 350)
    expect("button-release", x=650, y=350)


def test_the_agent_runs_commands_and_moves_files(session, tmp_path):
    home = Path(os.environ["RDP_TEST_EVENTS"]).parent
    assert session.agent.start().state == "up"
    (tmp_path / "out").write_bytes(b"\x00\xff")
    assert session.files.push(tmp_path / "out", "pushed").delivery == "verified"
    assert (home / "pushed").read_bytes() == b"\x00\xff"
    result = session.run('cat - pushed >joined; echo "$WORD"', env={"WORD": "Grüße"}, stdin_bytes=b"\x01")
    assert (result.exit_code, result.stdout) == (0, "Grüße\n")
    session.files.pull("joined", tmp_path / "back")
    assert (tmp_path / "back").read_bytes() == b"\x01\x00\xff"
    assert "joined" in [entry.name for entry in session.files.list()]

    state = session.run(args=["echo", "streamed"], mode="stream")
    assert session.processes.poll(state.pid, wait=20).stdout == "streamed\n"
    with pytest.raises(TimeoutError) as caught:
        session.run("echo begun; sleep 60", timeout=1)
    assert (caught.value.details["run"]["stdout"], caught.value.safe_to_retry) == ("begun\n", False)
    assert session.agent.query_result(caught.value.details["request_id"]).run.state == "timed_out"
    assert session.agent.uninstall().remaining == []


def test_frames_go_to_numpy_pillow_and_notebooks(session):
    frame = session.frame()
    array, again = numpy.asarray(frame), numpy.asarray(frame)
    assert (array.shape, array.dtype, array.flags.writeable) == ((600, 1000, 4), numpy.uint8, False)
    assert numpy.shares_memory(array, again)
    picture, shown = frame.to_image(), Image.open(io.BytesIO(frame._repr_png_()))
    del frame, again
    gc.collect()
    assert bytes(array[300, 800]) == bytes(picture.getpixel((800, 300))) == PAD_COLOUR
    assert shown.tobytes() == picture.tobytes()


def test_the_log_reaches_logging(caplog):
    caplog.set_level(logging.DEBUG, "rdp_automation")
    with rdp.connect(HOST, **OPTIONS):
        deadline = time.monotonic() + 30
        while not any(record.name.startswith("rdp_automation.rdp_core") for record in caplog.records):
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert OPTIONS["password"] not in caplog.text


def test_events_are_iterated_until_the_session_ends(session):
    events = session.events()
    session.resize(900, 600)
    session.close()
    assert [event.kind for event in events if event.kind != "clipboard_changed"] == ["resized", "disconnected"]


def test_other_threads_run_during_a_wait(session):
    def wait():
        with pytest.raises(rdp.NotConnectedError):
            session.wait_for_change(region=STILL_CORNER, timeout=100)

    with ThreadPoolExecutor(8) as pool:
        waits = [pool.submit(wait) for _ in range(8)]
        session.mouse.click(660, 360)
        expect("button-release", x=660, y=360)
        session.close()
    assert [each.result() for each in waits] == [None] * 8


def test_the_fixture_keeps_the_screen_of_a_failure(tmp_path):
    # Without this, pytest names its tests from any project folder further up.
    (tmp_path / "pytest.ini").touch()
    (tmp_path / "test_two.py").write_text(
        "def test_good(rdp_session): assert rdp_session.info().connected\n"
        "def test_bad(rdp_session): assert not rdp_session.info().connected\n"
    )
    run = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 1 passed" in run.stdout, run.stdout
    environment = os.environ | {"RDP_PORT": "1"}
    refused = subprocess.run([*run.args, "--tb=long"], cwd=tmp_path, capture_output=True, text=True, env=environment)
    assert "could not connect" in refused.stdout
    assert OPTIONS["password"] not in refused.stdout
    (kept,) = (tmp_path / "rdp-screenshots").iterdir()
    assert str(kept) in run.stdout
    assert (kept.name, Image.open(kept).size) == ("test_two.py-test_bad.png", (1280, 800))
