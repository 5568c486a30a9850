"""See and drive remote Windows and Linux desktops over RDP, inside your own process.

    with rdp_automation.connect("10.0.0.5", username="alice", password=password) as session:
        session.locate("Post", exact=True).click()

Failures raise subclasses of `RdpError`. `rdp_automation.aio` is the same API for asyncio.
"""

from . import aio as aio
from ._error import RdpError as RdpError
from ._frame import Frame as Frame
from ._generated.blocking import *  # noqa: F403
from ._generated.data import *  # noqa: F403
from ._generated.errors import *  # noqa: F403
from ._scope import AnyLocator as AnyLocator
