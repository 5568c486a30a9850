"""Puts the native library, rdpctl and the agents into the wheel, building them unless RDP_NATIVE_DIR has them.

The source package gets the whole repository instead, from which they are built when it is installed.
"""

import os
import platform
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKED_REPOSITORY = "repository"


class NativeLibrary(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        packed = Path(self.root, PACKED_REPOSITORY)
        repository = packed if packed.exists() else Path(self.root).parents[1]
        if self.target_name == "sdist":
            self.add_sources(repository, build_data)
        else:
            self.add_native_files(repository, build_data)

    def add_sources(self, repository: Path, build_data: dict[str, Any]) -> None:
        command = ["git", "ls-files", "-z", "--", ".", ":!training", ":!bindings", ":!*.png"]
        for name in subprocess.check_output(command, cwd=repository, text=True).split("\0")[:-1]:
            build_data["force_include"][str(repository / name)] = f"{PACKED_REPOSITORY}/{name}"

    def add_native_files(self, repository: Path, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        native = Path(os.environ.get("RDP_NATIVE_DIR") or self.build_into(Path(self.scratch.name), repository))
        for file in [*native.iterdir(), *repository.glob("LICENSE-*")]:
            if file.stem == "rdpctl":
                # The program itself goes on the PATH, since starting Python first would cost ten times the command.
                build_data["shared_scripts"][str(file)] = file.name
            else:
                build_data["force_include"][str(file)] = f"rdp_automation/{file.name}"
        if (agents := native / "rdp-agents").exists():
            build_data["shared_data"][str(agents)] = "share/rdp-automation/rdp-agents"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{os.environ.get('RDP_WHEEL_TAG') or platform_tag()}"

    def build_into(self, folder: Path, repository: Path) -> Path:
        cargo = shutil.which("cargo")
        if cargo is None:
            raise RuntimeError("building rdp-automation from source needs Rust: put cargo on the PATH")
        subprocess.run([cargo, "xtask", "native", folder], cwd=repository, check=True)
        return folder


def platform_tag() -> str:
    """The library is for this processor alone, and on Linux needs nothing but a C library as new as this one."""
    libc, version = platform.libc_ver()
    if libc == "glibc":
        tag = f"manylinux_{version}_{platform.machine()}"
    elif platform.system() == "Darwin":
        tag = f"macosx_11_0_{platform.machine()}"
    else:
        tag = sysconfig.get_platform()
    return tag.replace("-", "_").replace(".", "_")
