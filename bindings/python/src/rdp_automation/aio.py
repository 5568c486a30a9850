"""The same API for asyncio. Cancelling a task cancels its call, and releases whatever that held down.

async with await rdp_automation.aio.connect("10.0.0.5", username="alice", password=password) as session:
    await session.locate("Post", exact=True).click()
"""

from ._generated.asynchronous import *  # noqa: F403
