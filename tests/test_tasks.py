"""`tasks.py` in a toy clone, with the real pip and uv, and a mirror on loopback."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.mirror import serving, write_wheel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="signals, and Linux's torch")

ROOT = Path(__file__).parents[1]
PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = """
import os, shutil
def build_editable(folder, *_, **__):
    return os.path.basename(shutil.copy("toy-1-py3-none-any.whl", folder))
"""
SLOW_TO_STOP = """
import pathlib, time
try:
    print("started", flush=True)
    time.sleep(600)
except KeyboardInterrupt:
    time.sleep(1)
    pathlib.Path("cleaned").touch()
    raise SystemExit(130)
"""


class Clone:
    """It needs only torch 0.1. The mirror's build of that brings `nvidia`."""

    def __init__(self, folder, web, address, asked):
        self.folder = folder
        self.venv = folder / ".venv"
        self.web = web
        self.address = address
        self.asked = asked
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "UV_"))}
        self.env |= {
            "PYTHONPATH": sysconfig.get_path("purelib"),  # lends it our pip and uv
            "PIP_CONFIG_FILE": str(folder / "pip.conf"),
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_NO_CONFIG": "1",
            "UV_NO_CACHE": "1",
            "UV_COMPILE_BYTECODE": "0",
            "RADARXAI_CUDA": "",
            "no_proxy": "127.0.0.1",
        }
        shutil.copytree(ROOT / "bootstrap", folder / "bootstrap")
        shutil.copy(ROOT / "tasks.py", folder)
        (folder / "pyproject.toml").write_text(PROJECT)
        (folder / "backend.py").write_text(BACKEND)
        (folder / "constraints.txt").write_text("torch==0.1\n")
        write_wheel(folder, "toy", "1", "torch")
        write_wheel(web / "mirror/torch", "torch", "0.1", "nvidia")
        write_wheel(web / "mirror/nvidia", "nvidia", "1")
        write_wheel(web / "cpu/torch", "torch", "0.1+cpu")
        self.configure()

    def configure(self, **settings):
        """Empty values hide those of this machine."""
        usual = {"index_url": f"{self.address}/mirror", "extra_index_url": "", "find_links": ""}
        lines = [f"{k.replace('_', '-')} = {v}" for k, v in (usual | settings).items()]
        (self.folder / "pip.conf").write_text("\n".join(["[global]", *lines]))

    def spare_pip(self):
        """Put a quick stand-in in pip's place, for a test that is not about pip's settings."""
        settings = f"global.index-url='{self.address}/mirror'"
        (self.folder / "pip.py").write_text(f"print({settings!r})")

    def start(self, task="setup", *, cpu_index="cpu", card=False, change=""):
        code = [
            "import runpy, venv",
            "from bootstrap import packages, platforms",
            "venv.create = lambda path, **_: venv.EnvBuilder(symlinks=True).create(path)",  # no pip
            f"packages.CPU_INDEX = '{self.address}/{cpu_index}'",
            f"packages._has_nvidia_card = lambda: {card}",
            change,
            "runpy.run_path('tasks.py', run_name='__main__')",
        ]
        return subprocess.Popen(
            [sys.executable, "-c", "\n".join(code), task],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, task="setup", *, code=0, **options):
        with self.start(task, **options) as process:
            said = process.communicate()[0]
        assert process.returncode == code, said
        return said

    def installed(self):
        found = {path.stem for path in self.venv.glob("lib/*/site-packages/*.dist-info")}
        return {name for name in found if name.startswith(("torch", "nvidia"))}

    def swap_python(self):
        """As if another Python had made .venv."""
        (self.venv / "bin/python").unlink()
        (self.venv / "bin/python").write_text("#!/bin/sh\necho 3.10\n")
        (self.venv / "bin/python").chmod(0o755)


@pytest.fixture
def clone(tmp_path):
    with serving(tmp_path / "web") as (address, asked):
        yield Clone(tmp_path / "my clone", tmp_path / "web", address, asked)


def test_without_a_card_torch_comes_from_the_cpu_index_and_only_once(clone):
    assert "+ torch==0.1+cpu" in clone.run()
    assert clone.installed() == {"torch-0.1+cpu"}
    assert clone.run() == ""


@pytest.mark.parametrize("way", ["variable", "find-links", "extra index", "quiet pip"])
def test_a_cpu_build_in_pips_sources_is_taken_first(clone, way):
    shutil.copytree(clone.web / "cpu", clone.web / "ours")
    if way == "variable":
        clone.configure(find_links=clone.web / "missing")
        clone.env["PIP_FIND_LINKS"] = f"{clone.web / 'mirror/nvidia'} {clone.web / 'ours/torch'}"
    elif way == "extra index":
        clone.configure(extra_index_url=f"{clone.address}/mirror\n  {clone.address}/ours")
    else:
        clone.configure(find_links=clone.web / "ours/torch", quiet=int(way == "quiet pip"))
    clone.run()
    assert clone.installed() == {"torch-0.1+cpu"}
    assert not [path for path in clone.asked if path.startswith("/cpu")]


def test_behind_a_mirror_without_it_the_usual_torch_comes_with_a_notice(clone):
    clone.spare_pip()
    assert "gigabytes of CUDA libraries" in clone.run(cpu_index="blocked")
    assert clone.installed() == {"torch-0.1", "nvidia-1"}


def test_an_extra_index_with_a_wheel_for_another_python_hides_nothing(clone):
    wheel = write_wheel(clone.web / "extra/torch", "torch", "0.1")
    wheel.rename(wheel.with_name("torch-0.1-cp39-cp39-linux_x86_64.whl"))
    clone.configure(extra_index_url=f"{clone.address}/extra")
    clone.run(card=True)
    assert clone.installed() == {"torch-0.1", "nvidia-1"}


def test_no_index_asks_no_server(clone):
    links = f"{clone.web / 'mirror/torch'} {clone.web / 'mirror/nvidia'}"
    clone.configure(no_index="true", find_links=links)
    clone.run()
    assert clone.installed() == {"torch-0.1", "nvidia-1"}
    assert clone.asked == []


@pytest.mark.parametrize("card", [True, False])
def test_a_card_or_a_wish_gets_cuda_and_an_update_keeps_it(clone, card):
    clone.spare_pip()
    clone.env["RADARXAI_CUDA"] = "" if card else "1"
    clone.run(card=card)
    clone.env["RADARXAI_CUDA"] = ""
    (clone.folder / "constraints.txt").write_text("torch==0.1\nnvidia==1\n")
    assert "Installing" in clone.run()
    assert clone.installed() == {"torch-0.1", "nvidia-1"}


def test_an_unsupported_platform_is_told_before_anything_is_made(clone):
    said = clone.run(code=1, change="platforms.PYTHONS = ((3, 7),)")
    assert "cannot be set up here" in said
    assert not clone.venv.exists()
    assert clone.asked == []


def test_a_python_without_ensurepip_is_told_what_to_install(clone):
    said = clone.run(code=1, change="import sys; sys.modules['ensurepip'] = None")
    assert "apt install python3-venv" in said
    assert not clone.venv.exists()


@pytest.mark.parametrize("worked_before", [False, True])
def test_another_python_replaces_a_failed_venv(clone, worked_before):
    clone.spare_pip()
    if worked_before:
        clone.run()
    (clone.folder / "constraints.txt").write_text("torch==0.2\n")
    assert "Set-up failed" in clone.run(code=1)
    clone.swap_python()
    (clone.venv / "left-over").touch()
    (clone.folder / "constraints.txt").write_text("torch==0.1\n")
    clone.run()
    assert clone.installed() == {"torch-0.1+cpu"}
    assert not (clone.venv / "left-over").exists()


def test_a_venv_whose_python_has_gone_is_replaced(clone):
    clone.spare_pip()
    clone.run()
    (clone.venv / "bin/python").unlink()
    (clone.venv / "bin/python").symlink_to(clone.folder / "gone")
    clone.run()
    assert (clone.venv / "bin/python").exists()


@pytest.mark.parametrize("kind", ["folder", "venv"])
def test_what_we_did_not_make_is_never_emptied(clone, kind):
    clone.venv.mkdir()
    if kind == "venv":
        venv.create(clone.venv, symlinks=True)
        clone.swap_python()
    (clone.venv / "thesis.csv").touch()
    before = set(clone.venv.rglob("*"))
    assert "Delete or move it" in clone.run(code=1)
    assert set(clone.venv.rglob("*")) == before


def test_a_readers_venv_of_this_python_is_used_and_stays_theirs(clone):
    clone.spare_pip()
    venv.create(clone.venv, symlinks=True)
    (clone.venv / "thesis.csv").touch()
    clone.run()
    assert clone.installed() == {"torch-0.1+cpu"}
    assert (clone.venv / "thesis.csv").exists()
    assert not (clone.venv / "made-by-tasks").exists()


@pytest.mark.parametrize(
    ("task", "module", "send"),
    [
        ("fetch", "radarxai", os.killpg),  # as a terminal sends it
        ("fetch", "radarxai", os.kill),
        ("lint", "ruff", os.killpg),  # the first of three commands
        ("setup", "uv", os.killpg),
    ],
)
def test_ctrl_c_lets_the_command_clean_up(clone, task, module, send):
    clone.spare_pip()
    if task != "setup":
        clone.run()
    (clone.folder / f"{module}.py").write_text(SLOW_TO_STOP)
    heeded = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with clone.start(task, change=heeded) as process:
        assert "started\n" in process.stdout
        send(process.pid, signal.SIGINT)
        assert process.wait() == 130
        assert (clone.folder / "cleaned").exists()
        assert process.stdout.read() == ""
