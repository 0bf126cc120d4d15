"""Usage: python tasks.py TASK [options]

  book      run the notebooks and build the site in _build/html (--help lists the options)
  test      run the tests, and every notebook at the smoke profile
  lab       open the notebooks in JupyterLab
  lint      run ruff and mypy
  refresh   build, and store the outputs in the .ipynb files
  setup     only make .venv, as every other task does on first use
"""  # fmt: skip

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

TASKS = {
    "book": [["radarxai", "build", "--book", str(ROOT)]],
    "test": [["pytest", "--numprocesses", "2"]],
    "lab": [["jupyterlab", "notebooks"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]],
    "refresh": [["radarxai", "refresh", "--book", str(ROOT)]],
    "setup": [],
}


def run(*arguments: str, cwd: Path | None = ROOT) -> None:
    """Run a module of the environment, and stop if it fails."""
    env = os.environ | {"JUPYTER_PATH": str(VENV / "share" / "jupyter")}  # our kernel comes first
    if code := subprocess.call([PYTHON, "-m", *arguments], cwd=cwd, env=env):
        sys.exit(code)


def setup() -> None:
    """Install the package, unless .venv already matches the requirements."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing into .venv", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("pip", "install", "--quiet", "--constraint", "constraints.txt", "uv")
    sources = [f"--find-links={link}" for link in os.environ.get("PIP_FIND_LINKS", "").split()]
    sources += [f"--default-index={url}" for url in os.environ.get("PIP_INDEX_URL", "").split()]
    install = [
        "uv",
        "pip",
        "install",
        "--quiet",
        "--compile-bytecode",
        "--python",
        str(PYTHON),
        *sources,
    ]
    run(*install, "--constraint", "constraints.txt", "--editable", ".[course,lab,test]")
    for old in VENV.glob("installed-*"):
        old.unlink()
    stamp.touch()


def main() -> None:
    task, options = sys.argv[1:2], sys.argv[2:]
    if not task or task[0] not in TASKS:
        print(__doc__)
        sys.exit(0 if task in (["-h"], ["--help"]) else 2)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("radarxai needs Python 3.11 or newer")
    setup()
    for command in TASKS[task[0]]:
        run(*command, *options, cwd=None if task == ["book"] else ROOT)  # paths are as typed


if __name__ == "__main__":
    main()
