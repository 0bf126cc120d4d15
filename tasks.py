"""Usage: python tasks.py TASK [options]

  book      run the notebooks and build the site in _build/html (--help lists the options)
  test      run the tests, and every notebook at the smoke profile
  lab       open the notebooks in JupyterLab
  exercises write the chapters with their solutions left blank into exercises/
  course    make an nbgrader course: course FOLDER --seed N
  grade     grade a download from your course system: grade FOLDER DOWNLOAD
  tables    the Doppler paper's five tables for your own recordings: tables PATH
  fetch     download a data set: fetch rdrd, or fetch glasgow
  cache     list or clear the stored results
  lint      run ruff and mypy
  refresh   build, and store the outputs in the .ipynb files
  pretrain  train the detector and the autoencoder that come with the book
  setup     only make .venv, as every other task does on first use
"""  # fmt: skip

import os
import sys

from bootstrap import ROOT
from bootstrap.children import become, call
from bootstrap.folder import PYTHON, variables
from bootstrap.packages import setup

TASKS = {
    "book": [["radarxai", "build", "--book", str(ROOT)]],
    "test": [["pytest", "--numprocesses", "2", "--dist", "worksteal"]],
    "lab": [["jupyterlab", "--ServerApp.root_dir", str(ROOT)]],
    "exercises": [["radarxai", "exercises", "--book", str(ROOT)]],
    "course": [["assignments.make_course"]],
    "grade": [["assignments.grade"]],
    "tables": [["radarxai", "tables"]],
    "fetch": [["radarxai", "fetch"]],
    "cache": [["radarxai", "cache"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]],
    "refresh": [["radarxai", "refresh", "--book", str(ROOT)]],
    "pretrain": [["tools.pretrain"]],
    "setup": [],
}
AS_TYPED = ("book", "exercises", "course", "grade", "tables", "fetch", "cache")  # where you are


def main() -> None:
    task = sys.argv[1] if sys.argv[1:] else None
    if task not in TASKS:
        print(__doc__)
        sys.exit(0 if task in ("-h", "--help") else 2)
    setup()
    if task not in AS_TYPED:
        os.chdir(ROOT)
    commands = [[str(PYTHON), "-m", *command, *sys.argv[2:]] for command in TASKS[task]]
    for command in commands[:-1]:
        if code := call(command, env=variables()):
            sys.exit(code)
    if commands:
        become(commands[-1], env=variables())


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
