"""Where the pinned packages can be installed, and what to do elsewhere."""

from __future__ import annotations

import platform
import re
import sys
import sysconfig
from dataclasses import dataclass

from bootstrap import ROOT

PYTHONS = ((3, 11), (3, 12), (3, 13), (3, 14))
MACOS_13_PINS = {"torch": "2.11.0", "setuptools": "81.0.0"}  # later torch needs macOS 14

OTHER_PYTHON = "Run this with Python 3.11 to 3.14, such as `python3.13 tasks.py` (see python.org)."
OTHER_SYSTEM = "Use a virtual machine or container with a recent Debian or Ubuntu."


@dataclass(frozen=True)
class Platform:
    python: tuple[int, ...]
    system: str  # as in sys.platform
    processor: str  # the one that Python was built for, which may be emulated
    release: tuple[int, ...] = ()  # of glibc on Linux, and of macOS
    standard: bool = True  # 64-bit CPython, not free-threaded


def this_platform() -> Platform:
    processor = platform.machine()
    release: tuple[int, ...] = ()
    if sys.platform == "win32":
        processor = sysconfig.get_platform().rpartition("-")[2]
    elif sys.platform == "darwin":  # from the kernel, as macOS tells old programs that it is 10.16
        release = (int(platform.release().split(".")[0]) - 9,)
    else:
        library, version = platform.libc_ver()
        if library == "glibc":
            release = tuple(map(int, re.findall(r"\d+", version)))
    cpython = sys.implementation.name == "cpython"
    standard = cpython and sys.maxsize > 2**32 and not sysconfig.get_config_var("Py_GIL_DISABLED")
    return Platform(sys.version_info[:3], sys.platform, processor, release, standard)


def obstacle(here: Platform) -> str | None:
    """What keeps the packages from being installed, and the way round it."""
    return _in_the_system(here) or _in_python(here)


def pins(here: Platform) -> str:
    """The text of constraints.txt, as it applies to this platform."""
    text = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    if here.system == "darwin" and here.release < (14,):
        for name, version in MACOS_13_PINS.items():
            text = re.sub(rf"(?m)^{name}==\S+", f"{name}=={version}", text)
    return text


def _in_the_system(here: Platform) -> str | None:
    if here.system == "darwin":
        if here.processor != "arm64":
            return (
                f"torch is no longer built for Intel Macs. {OTHER_SYSTEM} "
                "If this Mac has Apple silicon, install a Python for arm64 instead."
            )
        if here.release < (13,):
            return "The packages need macOS 13 or newer. Update macOS."
    elif here.system == "win32":
        if here.processor != "amd64":
            return (
                "PyPI has torch for Windows on x86-64 only. Install Python's 64-bit (AMD64) build, "
                "which Windows 11 also runs on ARM, or use Ubuntu under WSL."
            )
    elif here.system != "linux" or here.processor not in ("x86_64", "aarch64"):
        return f"torch is not built for {here.system} on {here.processor}. Use another computer."
    elif here.release < (2, 28):
        return f"torch needs a Linux with glibc 2.28 or newer. {OTHER_SYSTEM}"
    return None


def _in_python(here: Platform) -> str | None:
    version = ".".join(map(str, here.python))
    if here.python[:2] < PYTHONS[0]:
        return f"Python {version} is too old. {OTHER_PYTHON}"
    if here.python[:2] > PYTHONS[-1]:
        return f"The pinned packages are not built for Python {version}. {OTHER_PYTHON}"
    if here.python == (3, 14, 1):
        return "networkx, which torch needs, excludes Python 3.14.1. Update to a later 3.14."
    if not here.standard:
        return f"The packages need a 64-bit CPython that is not free-threaded. {OTHER_PYTHON}"
    return None
