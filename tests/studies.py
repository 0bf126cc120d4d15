"""What the tests of the studies share."""

from functools import cache, partial

import numpy as np

from radarxai.doppler import Transform, doppler_time, formats
from radarxai.doppler.timeline import COLUMNS, Timeline, band_edges
from radarxai.doppler.transform import averager
from radarxai.experiments.concepts import ConceptStudy
from radarxai.runs.cache import cached
from radarxai.settings import Settings
from radarxai.training import fit, predict
from tests.chapter import take


@cache
def smoke_study():
    """The concept study at `smoke`, with its sets and its detector. Tests must not change it."""
    study = ConceptStudy(Settings(profile="smoke", device="cpu"))
    assert len(study.concept_sets) and study.detector
    return study


def stored(kind):
    """This test's results of one kind, each with what would change if it were written again."""
    paths = Settings().cache.glob(f"{kind}-*.npz")
    return {(path.name, path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def timeline(study, *, by_group):
    """The scores of one network on the magnitude, trained as the chapter on the recipe does it."""
    used = [partial, Transform, doppler_time, Timeline, band_edges, averager, cached, fit, predict]
    given = {"np": np, "formats": formats, "COLUMNS": COLUMNS, "study": study, "by_group": by_group}
    given |= {value.__name__: value for value in used}
    names = ["split", "target", "banded", "train_timeline", "parts", "recipe"]
    chapter = take("beyond/04_recipe", *names, **given)
    return chapter.train_timeline(chapter.parts, ("Magnitude",), chapter.recipe, 0, study.device)
