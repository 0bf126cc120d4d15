"""Testing with concept activation vectors (Kim et al., arXiv:1711.11279), as one table."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from radarxai.concepts.experiment import Experiment
from radarxai.concepts.probe import Examples
from radarxai.concepts.significance import holm, paper_t_test
from radarxai.training.seeding import seeded


def tcav(
    model: nn.Module,
    layers: Sequence[str],
    concepts: Mapping[str, Examples],
    random: Examples,
    inputs: Mapping[Any, Examples],
    **options: Any,
) -> pd.DataFrame:
    """How each target's output responds when a layer's activations move towards each concept.

    `layers` are names from `model.named_modules()`. `concepts` maps a name to its examples,
    `random` is one pool of others (at most 1,000 are used), and `inputs` maps a target to inputs of
    that class. Examples are tensors, arrays or Datasets.

    The options, with their defaults:

    - `runs=20`: random sets to draw from the pool. Each gives one CAV for each concept.
    - `seed=0`: decides all that is random.
    - `groups=None`: `{concept: ..., "random": ...}`, the recording or person of each example.
      Equal values mean the same group, also between a concept and the pool.
    - `output`: (model's output, target, extras of the batch) -> a number for each input. By default
      `output[:, target]`, which should be a logit.
    - `extras=None`: `{target: an entry for each input}`, such as the cell of its object.
    - `cav="linear"`: a ridge classifier; or "means", the difference of the two sets' means.
    - `pooling=None`: whole feature maps; or "mean", over all axes after the channels.
    - `statistic="direction"`: the test is of the unit CAV; with "strength", its length counts too.
      That finds more in a narrow layer, where any direction lies fairly near the gradient.
    - `permutations=None`: by default enough for the number of comparisons. 0 skips the test.
    - `alpha=0.05`, `batch_size=16`.

    The table has a row for each `concept`, `target` and `layer`, and these columns:

    - `score`: the share of inputs with a positive sensitivity, as the mean over the runs.
    - `sensitivity`: the mean sensitivity along the unit CAV, likewise.
    - `cav_accuracy`: balanced, on held-out groups. NaN with fewer than three groups.
    - `p_value`: how often random groups, in the concept's place, have as large a mean sensitivity
      of either sign. NaN if there is no test.
    - `p_adjusted`, `significant`: corrected for all the rows by Holm's method, and <= alpha.
    - `p_ttest`: the usual t-test against random CAVs. It passes meaningless concepts.
    - `constant_gradient`: all that follows the layer is linear. The gradient is then the same for
      every input, up to its position, and the score says nothing about the inputs' content.
    """
    experiment, rows = Experiment(model, layers, concepts, random, inputs, **options), []
    devices = {tensor.device for tensor in chain(model.parameters(), model.buffers())}
    with seeded(experiment.seed, *devices):  # for models and Datasets that draw random numbers
        for result in experiment:
            for concept, target in product(concepts, inputs):
                scores = result.scores(concept, target)
                row = {
                    "concept": concept,
                    "target": target,
                    "layer": result.layer,
                    "score": scores.mean(),
                    "sensitivity": float(result.sensitivities[concept, target].mean()),  # Eq. 2
                    "cav_accuracy": result.accuracy[concept],
                    "p_value": result.p_value.get((concept, target), np.nan),
                    "p_ttest": paper_t_test(scores, result.scores(None, target)),
                    "constant_gradient": result.constant_gradient[target],
                }
                rows.append(row)
            result.cavs.clear()  # before the next layer's are made
    table = pd.DataFrame(rows)
    table.insert(7, "p_adjusted", holm(table["p_value"].to_numpy()))
    table.insert(8, "significant", table["p_adjusted"] <= experiment.alpha)
    if experiment.permutations and len(untested := table["concept"][table["p_value"].isna()]):
        names = ", ".join(map(repr, untested.unique()))
        warnings.warn(f"there is no test for {names}: too few separate groups", stacklevel=2)
    return table
