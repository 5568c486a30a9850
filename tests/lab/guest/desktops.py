"""The lab's RDP servers. Each desktop has an account, a port and a certificate of its own."""

import configparser
import itertools
import secrets
import shlex
import shutil
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

SESSION = "/opt/lab/session.sh"
SESMAN_INI = Path("/sesman.ini")
numbers = itertools.count(1)


def shell(command: str, data: bytes = b"") -> bytes:
    done = subprocess.run(["bash", "-c", command], input=data, capture_output=True, timeout=300, check=False)
    if done.returncode:
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr.decode(errors='replace')}")
    return done.stdout


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.02)


def edit_ini(source: Path, target: Path, changes: dict[str, dict[str, str]]) -> None:
    """Edits line by line, because xrdp's files repeat keys."""
    section, lines = "", []
    for line in source.read_text().splitlines():
        if header := configparser.RawConfigParser.SECTCRE.match(line):
            section = header["header"]
            lines += [line, *(f"{key}={value}" for key, value in changes.get(section, {}).items())]
        elif line.partition("=")[0] not in changes.get(section, {}):
            lines.append(line)
    target.write_text("\n".join(lines) + "\n")


def prepare() -> None:
    shell("mkdir -p /run/xrdp/sockdir /tmp/.X11-unix && chmod 1777 /tmp/.X11-unix && chmod 3777 /run/xrdp/sockdir")
    shell("dbus-uuidgen --ensure=/etc/machine-id")
    # The stock stack also opens login sessions, which need an init system.
    Path("/etc/pam.d/xrdp-sesman").write_text(
        "auth required pam_unix.so nodelay\naccount required pam_unix.so\nsession required pam_permit.so\n"
    )
    sesman = Path("/etc/xrdp/sesman.ini")
    changes = {
        "Globals": {"EnableUserWindowManager": "false", "DefaultWindowManager": SESSION},
        "Security": {"AllowAlternateShell": "yes"},
        "Sessions": {"MaxSessions": "500", "MaxDisplayNumber": "900"},
    }
    edit_ini(sesman, SESMAN_INI, changes)
    # xrdp's channel server reads only this file. It runs in its user's home folder, and so gets the copy that is there.
    sesman.unlink()
    sesman.symlink_to("/proc/self/cwd/sesman.ini")
    subprocess.Popen(
        ["xrdp-sesman", "--nodaemon"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


class Desktop(ABC):
    def __init__(self) -> None:
        self.number = next(numbers)
        self.user = f"user{self.number}"
        self.password = secrets.token_hex(8)
        self.port = 20000 + self.number
        self.home = Path("/home", self.user)
        self.server: subprocess.Popen[bytes] | None = None
        self.settings: dict[str, Any] = {}

    @abstractmethod
    def server_command(self) -> list[str]: ...

    @abstractmethod
    def prepare(self) -> None:
        """Sets up what has to exist before the server starts."""

    def start(self, program: str, **settings: Any) -> dict[str, Any]:
        self.settings = settings
        shell(
            f"flock /run/accounts.lock sh -c 'useradd -m {self.user} && chpasswd'",
            f"{self.user}:{self.password}".encode(),
        )
        self.home.chmod(0o755)
        (self.home / "program").write_text(program)
        self.prepare()
        self.renew_certificate()
        return {"port": self.port, "username": self.user, "password": self.password, "home": str(self.home)}

    def renew_certificate(self) -> None:
        self.stop_server()
        key = self.settings.get("key", "rsa:2048")
        shell(f"cd {self.home} && openssl req -x509 -newkey {key} -nodes -subj /CN=lab -keyout key.pem -out cert.pem")
        shell(f"chmod 644 {self.home}/key.pem")
        self.install_certificate()
        with (self.home / "server.log").open("ab") as log:
            self.server = subprocess.Popen(self.server_command(), stdout=log, stderr=log, cwd=self.home)
        wait_until("the server to listen", lambda: shell(f"ss -Hltn sport = {self.port}"))

    def install_certificate(self) -> None:
        """Puts `cert.pem` and `key.pem` where the server looks, if that is not the home folder."""
        return

    def as_user(self, *command: str) -> list[str]:
        switch = ["setpriv", "--reuid", self.user, "--regid", self.user, "--init-groups"]
        return [*switch, "env", f"HOME={self.home}", *command]

    def run(self, command: str, data: bytes, as_root: bool) -> bytes:
        """Runs a shell command in the home folder, with the desktop's environment if it has started."""
        script = f"cd {self.home}; [ ! -e session.env ] || . ./session.env; set -o pipefail; {command}"
        return shell(script if as_root else shlex.join(self.as_user("bash", "-c", script)), data)

    def stop_server(self) -> None:
        if self.server:
            subprocess.run(["pkill", "-KILL", "-P", str(self.server.pid)], check=False)
            self.server.kill()
            self.server.wait()

    def stop(self) -> None:
        self.stop_server()
        subprocess.run(["pkill", "-u", self.user], check=False)


class Xrdp(Desktop):
    """TLS without NLA. The desktop starts at the first logon, at the client's size."""

    def prepare(self) -> None:
        own = {
            "port": f"tcp://127.0.0.1:{self.port}",
            "certificate": f"{self.home}/cert.pem",
            "key_file": f"{self.home}/key.pem",
        }
        changes = {
            "Globals": own | {"autorun": "Xorg"} | self.settings.get("xrdp", {}),
            "Logging": {"LogFile": f"{self.home}/xrdp.log", "EnableSyslog": "false"},
            "Channels": self.settings.get("channels", {}),
        }
        edit_ini(Path("/etc/xrdp/xrdp.ini"), self.home / "xrdp.ini", changes)
        edit_ini(SESMAN_INI, self.home / "sesman.ini", {"Security": self.settings.get("security", {})})

    def server_command(self) -> list[str]:
        # In the foreground xrdp still refuses to start beside another one's process id file.
        Path("/run/xrdp/xrdp.pid").unlink(missing_ok=True)
        return ["xrdp", "--nodaemon", "--config", f"{self.home}/xrdp.ini"]


class Shadow(Desktop):
    """NLA. FreeRDP's server shows an X screen that is already running, at that screen's size."""

    version = "3" if shutil.which("freerdp-shadow-cli3") else ""

    def prepare(self) -> None:
        self.display = f"DISPLAY=:{1000 + self.number}"
        size = f"{self.settings['width']}x{self.settings['height']}x24"
        subprocess.Popen(self.as_user("Xvfb", f":{1000 + self.number}", "-screen", "0", size, "-noreset"))
        wait_until("the X server", Path(f"/tmp/.X11-unix/X{1000 + self.number}").exists)
        subprocess.Popen(self.as_user(self.display, SESSION))
        wait_until(
            "the desktop",
            (self.home / ("events.jsonl" if (self.home / "program").read_text() == "form" else "session.env")).exists,
        )
        digest = shell(f"winpr-hash{self.version} -u {self.user} -p '{self.password}'").decode().strip()
        (self.home / "accounts").write_text(f"{self.user}:::{digest}:::\n")

    def install_certificate(self) -> None:
        folder = ".config/freerdp/shadow"
        self.run(f"mkdir -p {folder} && cp cert.pem {folder}/shadow.crt && cp key.pem {folder}/shadow.key", b"", False)

    def server_command(self) -> list[str]:
        listen = [
            f"/port:{self.port}",
            "/bind-address:127.0.0.1",
            "/sec:nla",
            f"/sam-file:{self.home}/accounts",
            "+auth",
        ]
        # FreeRDP 3.15 has no other lossless codec that works.
        uncompressed = ["-gfx-progressive", "-gfx-planar"] if self.version else []
        arguments = self.settings.get("arguments", uncompressed)
        return self.as_user(self.display, f"freerdp-shadow-cli{self.version}", *listen, *arguments)


class Gnome(Desktop):
    """NLA, and nothing but the graphics pipeline. There is no X server to ask for pixels."""

    def prepare(self) -> None:
        start_bus = "[ -S /run/dbus/system_bus_socket ] || dbus-daemon --system >/dev/null 2>&1"
        shell(f"mkdir -p /run/dbus && flock -o /run/bus.lock sh -c '{start_bus}'")

    def server_command(self) -> list[str]:
        return self.as_user("/opt/lab/gnome.sh", str(self.port), self.user, self.password)


class Weston(Desktop):
    """TLS, and no logon at all. There is no X server to ask for pixels."""

    def prepare(self) -> None:
        return

    def server_command(self) -> list[str]:
        return self.as_user("/opt/lab/weston.sh", str(self.port))


KINDS: dict[str, type[Desktop]] = {"xrdp": Xrdp, "shadow": Shadow, "gnome": Gnome, "weston": Weston}
