"""The committed notebooks: in step, executed, small, and giving the outputs that they store."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from jupytext import TextFileContentsManager
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from radarxai.build.chapters import chapters, in_step, needs
from radarxai.build.execute import marked

ROOT = Path(__file__).parents[1]
SOURCES = [ROOT / source for source in chapters(ROOT)]
ON_RDRD = [source for source in SOURCES if "rdrd" in needs(source)]
each_notebook = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)


def nbval(notebook, folder, **data):
    """Run a notebook at the smoke profile, and compare each cell not tagged to be ignored.

    On measured data no output is compared, since `smoke` keeps only some of the data.
    """
    parameters = {"profile": "smoke", "device": "cpu"} | data
    nbformat.write(parameterize_notebook(notebook, parameters), folder / "copy.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval-lax" if data else "--nbval"]
    command += ["-p", "nbval.plugin", "--nbval-current-env", "-x", "copy.ipynb"]
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # the others only cost time
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def stored(source):
    return load_notebook_node(str(source.with_suffix(".ipynb")))


def test_every_notebook_is_in_the_book_and_all_fit_in_20_mb():
    assert {p.with_suffix(".py") for p in ROOT.glob("notebooks/*/*.*")} == set(SOURCES)
    assert sum(source.with_suffix(".ipynb").stat().st_size for source in SOURCES) < 20e6


@each_notebook
def test_the_pair_is_in_step(source):
    assert in_step(source), "run: python tasks.py refresh"


@each_notebook
def test_jupyterlab_opens_it_with_its_outputs_and_saves_an_edit_to_the_source(source, tmp_path):
    shutil.copy(ROOT / "jupytext.toml", tmp_path)
    (folder := tmp_path / "notebooks").mkdir()
    for file in (source, source.with_suffix(".ipynb")):
        shutil.copy(file, folder)
    os.utime(folder / source.name, (1e9, 1e9))
    lab = TextFileContentsManager(root_dir=str(tmp_path))
    opened = lab.get(f"notebooks/{source.stem}.ipynb")
    assert any(cell.get("outputs") for cell in opened["content"].cells)
    opened["content"].cells[0].source += " An edit."
    lab.save(opened, opened["path"])
    saved = (folder / source.name).read_text(encoding="utf-8")
    assert " An edit." in saved
    assert saved.replace(" An edit.", "") == source.read_text(encoding="utf-8")


@each_notebook
def test_it_was_executed_at_laptop_on_the_book_s_data(source):
    cells = [cell for cell in stored(source).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert outputs and not any(
        o.output_type == "error" or o.get("name") == "stderr" for o in outputs
    )
    text = " ".join(o.get("text", "") + o.get("data", {}).get("text/html", "") for o in outputs)
    data = "measured: RDRD" if source in ON_RDRD else "simulated"
    assert set(re.findall(r"Data: ([^<]*), (\w+) profile", text)) <= {(data, "laptop")}
    assert marked(stored(source), "differs") == []
    assert "✗" not in "".join(o.get("text", "") for o in outputs), "a solution fails its check"
    printed = "".join(o.get("text", "") for o in outputs)
    assert not re.search(r"(^|: )(True|False)$", printed, re.MULTILINE), "assert it instead"
    assert not re.search(r"/(home|root|tmp|work|Users)/|site-packages", text)
    for cell in cells:
        images = sum(
            bool({"image/png", "image/gif"} & set(output.get("data", {})))
            for output in cell.outputs
        )
        assert images == ("mystnb" in cell.metadata), "one figure a cell, with its alt text"


@pytest.mark.parametrize("source", ON_RDRD, ids=lambda source: source.stem)
def test_it_stores_charts_and_averages_but_no_single_crop(source):
    """`plots.crop` marks its figure, so all crops must be drawn through `plots`."""
    assert not re.search("imshow|matshow|pcolor|contour|draw_map", source.read_text("utf-8"))
    assert marked(stored(source), "single") == []
    pictures = 0
    for cell in stored(source).cells:
        outputs = cell.get("outputs", [])
        images = [o for o in outputs if re.search("image/|<img", str(o.get("data", "")))]
        assert not (images and "plots.crop(" in cell.source)
        pictures += len(images)
    assert pictures >= 4


@each_notebook
def test_it_runs_alone_from_a_cold_cache_and_gives_its_stored_outputs(source, tmp_path, request):
    data = {"rdrd": str(request.getfixturevalue("rdrd"))} if source in ON_RDRD else {}
    result = nbval(stored(source), tmp_path, **data)
    assert result.returncode == 0, result.stdout[-4000:]


def test_nbval_notices_a_changed_number(tmp_path):
    notebook = stored(SOURCES[0])
    printed = next(o for cell in notebook.cells for o in cell.get("outputs", []) if "text" in o)
    printed.text = re.sub(r"\d", "7", printed.text)
    assert "mismatch 'stdout'" in nbval(notebook, tmp_path).stdout
