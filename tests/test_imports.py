"""The import rules in pyproject.toml hold, and a breach of each would be noticed."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def lint_imports(folder):
    code = "from importlinter.cli import lint_imports_command as main; main()"
    command = [sys.executable, "-c", code, "--no-cache"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_the_rules_hold():
    result = lint_imports(ROOT)
    assert result.returncode == 0, result.stdout


BREACHES = [
    ("concepts/cav.py", "radarxai.doppler.formats"),
    ("doppler/io/dat.py", "radarxai.runs.cache"),
    ("rangeangle/basic.py", "radarxai.settings"),
    ("runs/keys.py", "radarxai.rangeangle.sensor"),
    ("results/page.py", "matplotlib"),
]


def test_each_breach_is_noticed(tmp_path):
    unwanted = shutil.ignore_patterns("__pycache__", "*.safetensors")
    shutil.copytree(ROOT / "radarxai", tmp_path / "radarxai", ignore=unwanted)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for file, module in BREACHES:
        with open(tmp_path / "radarxai" / file, "a") as source:
            source.write(f"import {module}\n")
    result = lint_imports(tmp_path)
    assert result.returncode == 1 and "0 kept" in result.stdout
    for file, module in BREACHES:
        importer = file.removesuffix(".py").replace("/", ".")
        assert f"radarxai.{importer} -> {module}" in " ".join(result.stdout.split())
