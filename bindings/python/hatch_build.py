"""Builds the native library with cargo and puts it into the wheel."""

import json
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NativeLibrary(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        cargo = shutil.which("cargo")
        if cargo is None:
            raise RuntimeError("building rdp-automation from source needs Rust: put cargo on the PATH")
        command = [cargo, "build", "--release", "--locked", "--package", "rdp-ffi"]
        command.append("--message-format=json-render-diagnostics")
        built = subprocess.run(command, cwd=Path(self.root).parents[1], stdout=subprocess.PIPE, check=True)
        artifacts = (json.loads(line) for line in built.stdout.splitlines())
        files = (
            Path(file)
            for item in artifacts
            if item.get("target", {}).get("name") == "rdp"
            for file in item["filenames"]
        )
        library = next(file for file in files if file.suffix in {".so", ".dylib", ".dll"})

        build_data["force_include"][str(library)] = f"rdp_automation/{library.name}"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
