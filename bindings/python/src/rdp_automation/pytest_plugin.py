"""The `rdp_session` fixture. pytest loads this by itself once the package is installed."""

from __future__ import annotations

import os
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from ._error import RdpError
from ._generated.blocking import Session, connect

_SESSION = pytest.StashKey[Session]()
_MAX_NAME_CHARACTERS = 150


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--rdp-screenshots",
        default="rdp-screenshots",
        metavar="FOLDER",
        help="where to keep the screen of a test that fails (default: rdp-screenshots)",
    )


@pytest.fixture
def rdp_options() -> dict[str, Any]:
    """The arguments of `connect`, from RDP_HOST, RDP_PORT, RDP_USERNAME and RDP_PASSWORD. Override it for others."""
    options: dict[str, Any] = {name: os.environ.get(f"RDP_{name.upper()}") for name in ("host", "username", "password")}
    port = os.environ.get("RDP_PORT")
    options["port"] = int(port) if port else None
    return options


@pytest.fixture
def rdp_session(rdp_options: dict[str, Any], request: pytest.FixtureRequest) -> Iterator[Session]:
    """A session that is closed after the test. If the test fails, its screen is kept."""
    if not (rdp_options.get("host") or rdp_options.get("rdp_file")):
        pytest.fail("rdp_session needs a host: set RDP_HOST, or override the fixture rdp_options", pytrace=False)
    try:
        session: Session | str = connect(**rdp_options)
    except (RdpError, TypeError) as error:
        session = f"rdp_session could not connect: {error}"
    if isinstance(session, str):
        # A traceback would show the arguments, and with them the password.
        pytest.fail(session, pytrace=False)
    with session:
        request.node.stash[_SESSION] = session
        yield session


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    # Taken here, before any fixture has tidied the desktop up.
    if report.failed and report.when != "teardown" and _SESSION in item.stash:
        folder = item.config.invocation_params.dir / str(item.config.getoption("rdp_screenshots"))
        name = re.sub(r"[^\w.-]+", "-", item.nodeid)[-_MAX_NAME_CHARACTERS:]
        path = Path(folder, f"{name}.png")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            item.stash[_SESSION].screenshot(path)
            report.sections.append(("remote screen", str(path)))
        except (RdpError, OSError) as error:
            report.sections.append(("remote screen", f"could not be kept: {error}"))
    return report
