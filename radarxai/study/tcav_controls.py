"""Two controls for TCAV: concepts that mean nothing, and a detector that knows nothing."""

import copy
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from radarxai.concepts.probe import Probe
from radarxai.concepts.replay import Replay, replayable
from radarxai.concepts.tcav import tcav
from radarxai.rangeangle.record import LAYERS
from radarxai.study import cache
from radarxai.study.concepts import UNSEEN, ConceptStudy
from radarxai.study.tcav_runs import Explainer, Windows, logit_at_object
from radarxai.training.seeding import seeded

RUNS = (5, 10, 30, 100)
LAYER, TARGET = "up_conv3", "car"


def random_concepts(study: ConceptStudy, trials: int) -> pd.DataFrame:
    """`tcav`'s result by trial and `runs`. The concept is a random quarter of the pool's bursts."""

    def compute() -> pd.DataFrame:
        explainer, path = Explainer(study), LAYERS[LAYER]
        objects, inputs = (
            explainer.pool(study.concept_sets),
            Windows(study, explainer.inputs[TARGET]),
        )
        probe = Probe(study.detector.model.without_sigmoid(), [path])
        found = probe.gradients(
            inputs, lambda out, i: logit_at_object(out, TARGET, inputs.cells[i])
        )
        gradients = torch.cat([whole[path] for whole, _ in found])
        x, cars = replayable(probe.activations(Windows(study, objects))[path], gradients)

        burst, rng, rows = pd.factorize(objects["burst"])[0], np.random.default_rng(study.seed), []
        for trial in range(trials):
            mine = rng.permutation(burst.max() + 1)[burst] <= burst.max() // 4
            sets = {"concepts": {"none": x[mine]}, "random": x[~mine], "inputs": {0: cars}}
            groups = {"none": burst[mine], "random": burst[~mine]}
            for runs in RUNS:
                options = {"runs": runs, "seed": trial, "permutations": 199, "batch_size": len(x)}
                with warnings.catch_warnings():  # the table shows it
                    warnings.filterwarnings("ignore", "there is no test")
                    table = tcav(Replay(), ["layer"], **sets, groups=groups, **options)  # type: ignore[arg-type]
                rows.append(table[["score", "p_ttest", "p_value"]].assign(runs=runs))
        return pd.concat(rows)

    source, sizes = cache.source_key("study/tcav_controls.py"), study.profile
    key = cache.key(
        "tcav", source, study.detector.key, study.data.key(*UNSEEN), sizes, trials, study.seed
    )
    return cache.table(key, compute)


def untrained(study: ConceptStudy) -> ConceptStudy:
    """The same study, with a detector of the same layout whose weights are all random."""
    design = replace(study.detector.design, head_start=False)
    with seeded(study.seed):  # the weights are drawn on the CPU
        model = design.network().to(study.device).eval()
    source = cache.source_key("study/tcav_controls.py")
    blank, key = copy.copy(study), cache.key("untrained", source, study.detector.key, study.seed)
    blank.detector = replace(study.detector, model=model, key=key)
    return blank
