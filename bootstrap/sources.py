"""Where packages come from: pip's settings, put into the terms of uv, which ignores them."""

from __future__ import annotations

import ast
import os
import subprocess
from pathlib import Path

UV_NAMES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "proxy": "ALL_PROXY",
}


def pip_settings(python: str | Path) -> dict[str, str]:
    """What `pip install` would use, from its files and its environment variables."""
    command = [str(python), "-m", "pip", "config", "list"]
    env = os.environ | {"PIP_QUIET": "0"}  # or a quiet pip lists nothing
    listed = subprocess.check_output(command, env=env, text=True)
    settings = {}
    for section in ("global.", "install.", ":env:."):  # each overrides the one before
        for line in listed.splitlines():
            name, _, value = line.partition("=")
            if not name.startswith(section):
                continue
            value = ast.literal_eval(value).strip()
            if value:
                settings[name.removeprefix(section)] = value
    return settings


def uv_variables(pip: dict[str, str]) -> dict[str, str]:
    """Variables, since options would show a mirror's password to all. The user's own win."""
    variables = {UV_NAMES[name]: value for name, value in pip.items() if name in UV_NAMES}
    for name, separator in (("UV_FIND_LINKS", ","), ("UV_INDEX", " "), ("UV_INSECURE_HOST", " ")):
        if name in variables:
            variables[name] = separator.join(variables[name].split())
    if "UV_INDEX" in variables:  # as pip does, look for a wheel that fits in all of them
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    if "UV_INDEX_URL" in os.environ:  # the older name
        variables.pop("UV_DEFAULT_INDEX", None)
    return {name: value for name, value in variables.items() if name not in os.environ}


def uv_options(pip: dict[str, str]) -> list[str]:
    """The one setting for which uv has no variable."""
    return ["--no-index"] if pip.get("no-index", "").lower() in ("1", "true", "yes", "on") else []
