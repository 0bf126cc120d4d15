"""Usage: python tasks.py TASK [options]

  book      run the notebooks and build the site in _build/html (--help lists the options)
  test      run the tests, and every notebook at the smoke profile
  lab       open the notebooks in JupyterLab
  exercises write the chapters with their solutions left blank into exercises/
  course    make an nbgrader course: course FOLDER --seed N
  tables    the Doppler paper's five tables for your own recordings: tables PATH
  fetch     download the Glasgow data set: fetch glasgow
  cache     list or clear the stored results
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
    "test": [["pytest", "--numprocesses", "2", "--dist", "worksteal"]],
    "lab": [["jupyterlab", "--ServerApp.root_dir", str(ROOT)]],
    "exercises": [["radarxai", "exercises", "--book", str(ROOT)]],
    "course": [["assignments.make_course"]],
    "tables": [["radarxai", "tables"]],
    "fetch": [["radarxai", "fetch"]],
    "cache": [["radarxai", "cache"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]],
    "refresh": [["radarxai", "refresh", "--book", str(ROOT)]],
    "setup": [],
}
AS_TYPED = ("book", "exercises", "course", "tables", "fetch", "cache")  # run where you are


def run(*arguments: str, cwd: Path | None = ROOT) -> None:
    """Run a module of the environment, and stop if it fails."""
    env = os.environ | {"JUPYTER_PATH": str(VENV / "share" / "jupyter")}  # our kernel comes first
    env["PATH"] = os.pathsep.join([str(PYTHON.parent), env.get("PATH", "")])
    if code := subprocess.call([PYTHON, "-m", *arguments], cwd=cwd, env=env):
        sys.exit(code)


def package_sources() -> list[str]:
    """pip's settings as options for uv, which ignores them."""
    sources = [f"--find-links={link}" for link in os.environ.get("PIP_FIND_LINKS", "").split()]
    return sources + [f"--default-index={u}" for u in os.environ.get("PIP_INDEX_URL", "").split()]


def setup() -> None:
    """Install the package, unless .venv already matches the requirements."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing into .venv", flush=True)
    if not any(VENV.glob("installed-*")):  # new, or left half-made
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("pip", "install", "--quiet", "--constraint", "constraints.txt", "uv")
    install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", str(PYTHON)]
    book = ["--constraint", "constraints.txt", "--editable", ".[course,dask,lab,test]"]
    run(*install, *package_sources(), *book)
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
        run(*command, *options, cwd=None if task[0] in AS_TYPED else ROOT)


if __name__ == "__main__":
    main()
