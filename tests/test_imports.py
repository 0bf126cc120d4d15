"""The import rules in pyproject.toml hold, and a breach of each would be noticed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def lint_imports(folder):
    code = "from importlinter.cli import lint_imports_command as main; main()"
    command = [sys.executable, "-c", code, "--no-cache"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_the_rules_hold():
    result = lint_imports(ROOT)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("file", "module"),
    [
        ("concepts/cav.py", "radarxai.doppler.formats"),
        ("doppler/dat.py", "radarxai.study.cache"),
        ("study/page.py", "matplotlib"),
    ],
)
def test_a_breach_is_noticed(tmp_path, file, module):
    shutil.copytree(ROOT / "radarxai", tmp_path / "radarxai")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    with open(tmp_path / "radarxai" / file, "a") as source:
        source.write(f"import {module}\n")
    result = lint_imports(tmp_path)
    assert result.returncode == 1 and f"-> {module}" in result.stdout
