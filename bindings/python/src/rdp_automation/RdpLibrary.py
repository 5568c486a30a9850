"""The library for Robot Framework. Import it with `Library    rdp_automation.RdpLibrary`."""

from ._generated.keywords import Keywords


class RdpLibrary(Keywords):
    """Sees and drives remote desktops over RDP.

    Each operation is a keyword, so `target.fill` is `Target Fill`. The keywords use the session of the last `Connect`.
    Times are in seconds. When a keyword fails, the remote screen is put into the log.
    """
