"""Fonts, icons and translations from Debian's packages, which are unpacked into a cache and never installed."""

import os
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rdp-automation-dev" / "training"


def package(name: str) -> Path:
    """The folder with a package's files. It is downloaded the first time."""
    folder = CACHE / "packages" / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            download = ["apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download", name]
            subprocess.run(download, cwd=scratch, check=True)
            (archive,) = Path(scratch).glob("*.deb")
            unpacked = Path(scratch) / "files"
            subprocess.run(["dpkg-deb", "--extract", archive, unpacked], check=True)
            unpacked.rename(folder)
    return folder


def files(name: str, pattern: str) -> list[Path]:
    """A package's files whose names match the pattern, in a fixed order."""
    found = sorted(path for path in package(name).rglob(pattern) if not path.is_symlink())
    if not found:
        raise FileNotFoundError(f"the package {name} has no file that matches {pattern}")
    return found
