"""Fonts, icons and translations from packages, which are unpacked into a cache and never installed."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rdp-automation-dev" / "training"


def _from_debian(name: str, scratch: Path, unpacked: Path) -> None:
    subprocess.run(["apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download", name], cwd=scratch, check=True)
    (archive,) = scratch.glob("*.deb")
    subprocess.run(["dpkg-deb", "--extract", archive, unpacked], check=True)


def _from_npm(name: str, scratch: Path, unpacked: Path) -> None:
    subprocess.run(["npm", "pack", "--silent", name], cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    (archive,) = scratch.glob("*.tgz")
    shutil.unpack_archive(archive, unpacked, filter="data")


def package(name: str) -> Path:
    """The folder with a package's files. A name with a version is npm's, and any other is Debian's."""
    folder = CACHE / "packages" / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            unpacked = Path(scratch) / "files"
            (_from_npm if "@" in name else _from_debian)(name, Path(scratch), unpacked)
            unpacked.rename(folder)
    return folder


def files(name: str, pattern: str) -> list[Path]:
    """A package's files whose names match the pattern, in a fixed order."""
    found = sorted(path for path in package(name).rglob(pattern) if not path.is_symlink())
    if not found:
        raise FileNotFoundError(f"the package {name} has no file that matches {pattern}")
    return found
