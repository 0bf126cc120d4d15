import io
from pathlib import Path

import pytest

from radarxai.progress import progress

ROOT = Path(__file__).parents[1]


def test_a_bar_keeps_to_one_line_after_another_was_interrupted():
    def interrupt(_):
        raise KeyboardInterrupt

    log = io.StringIO()
    options = {"file": log, "disable": False, "mininterval": 0}
    with pytest.raises(KeyboardInterrupt) as kept:  # as a notebook keeps its last traceback
        list(interrupt(i) for i in progress(range(9), **options))
    bar = progress(range(50), "again", **options)
    bar.delay = 0
    assert sum(bar) == 1225 and kept.traceback
    assert log.getvalue().count("again") > 10 and "\n" not in log.getvalue()


def test_no_chapter_makes_a_bar_of_its_own():
    assert [p.name for p in ROOT.glob("notebooks/*/*.py") if "tqdm" in p.read_text("utf-8")] == []
