"""Testing with concept activation vectors, TCAV (Kim et al., arXiv:1711.11279).

The method has four steps:

1. A linear classifier tells a concept's activations at a layer from those of random examples.
   Its weights, scaled to length 1, are the concept activation vector, or CAV (cav.py).
2. An input's `sensitivity` is the slope of its class's logit along the CAV (sensitivities.py).
3. The `score` is the share of the class's inputs whose sensitivity is positive.
4. A permutation test asks whether random examples would have done as well (significance.py).

`Experiment` takes a model through these steps, and `tcav` gathers the results in a table.
The equation numbers are those of Shang et al. (2024).
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, product
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from torch import Tensor, nn

from radarxai.concepts.cav import Kind
from radarxai.concepts.experiment import Experiment
from radarxai.concepts.inputs import Examples
from radarxai.concepts.naming import class_logit
from radarxai.concepts.significance import Statistic, holm, paper_t_test
from radarxai.training.seeding import seeded


def tcav(
    model: nn.Module,
    layers: Sequence[Any],
    concepts: Mapping[str, Examples],
    random: Examples,
    inputs: Mapping[Any, Examples],
    *,
    runs: int = 20,
    seed: int = 0,
    groups: Mapping[str, Sequence] | None = None,
    lacks: Mapping[str, ArrayLike] | None = None,
    output: Callable[[Any, Any, Any], Tensor] = class_logit,
    extras: Mapping[Any, Any] | None = None,
    cav: Kind = "linear",
    pooling: Literal["mean"] | None = None,
    feature_axis: int | None = None,
    preprocess: Callable[[Tensor], Tensor] | None = None,
    statistic: Statistic = "margin",
    permutations: int | None = None,
    alpha: float = 0.05,
    batch_size: int = 16,
) -> pd.DataFrame:
    """How each target's output responds when a layer's activations move towards each concept.

    Every set of examples is a tensor or array of shape (examples, ...); a tuple or dict of those,
    such as a tokenizer gives; a Dataset; or a DataLoader.

    Parameters
    ----------
    model : torch.nn.Module
        It runs in eval mode, and is left as it was found.
    layers : list
        Modules of the model, or their names from `model.named_modules()`.
    concepts : dict
        For each concept's name, its 5 to 10,000 examples.
    random : examples, or "others"
        One pool of at least 10 other examples. At most 1,000 are used. With "others", each concept
        is set against the other concepts' examples, which is called relative TCAV.
    inputs : dict
        For each target, such as the number or name of a class, at least 2 inputs of that class.
    runs : int
        The number of random sets to draw from the pool. Each gives one CAV for each concept.
    seed : int
        Decides all that is random.
    groups : dict, optional
        The recording or person of each example, under each concept's name and under "random".
        Equal values mean the same group, also between a concept and the pool.
    lacks : dict, optional
        For a concept's name, a bool for each example of `random`: true if it lacks the concept.
        Only those are set against that concept. By default all are.
    output : callable
        Takes the model's output, the target and the batch's extras, and gives a number for each
        input. By default that is `output[:, target]`, which should be a logit. A model with a
        single logit has the classes 0 and 1.
    extras : dict, optional
        For each target, an entry for each of its inputs, such as the cell of the input's object.
    cav : "linear" or "means"
        The weights of a ridge classifier, or the difference of the two sets' means.
    pooling : None or "mean"
        Whole feature maps, or the mean of each channel or feature over all positions.
    feature_axis : int, optional
        For `pooling`, the axis of the features. It is asked for where the model leaves it open.
    preprocess : callable, optional
        Applied to each batch of the model's first input, such as `lambda x: x / 255`.
    statistic : "margin", "shift", "direction" or "strength"
        What the permutation test asks. "margin": is the `shift` beyond half a standard deviation?
        "shift": is there any? "direction": is the sensitivity along the unit CAV unusually large?
        "strength": is it, if the CAV's length counts too?
    permutations : int, optional
        By default enough for the number of comparisons, and at least 999. 0 skips the test.
    alpha : float
        The accepted chance of even one false finding in the table.
    batch_size : int
        The number of examples that the model takes at a time.

    Returns
    -------
    pandas.DataFrame
        A row for each `concept`, `target` and `layer`, with these further columns:

        - `score`: the share of inputs with a positive sensitivity, as the mean over the runs.
        - `sensitivity`: the mean sensitivity along the unit CAV (Eq. 2), likewise.
        - `cav_accuracy`: balanced, on held-out groups. NaN with fewer than three groups.
        - `p_value`: how often random groups, in the concept's place, have as large a `statistic`
          of either sign. NaN if there is no test.
        - `p_adjusted`: corrected for all the rows by Holm's method.
        - `significant`: whether that is at most `alpha`.
        - `p_ttest`: the usual t-test against random CAVs. It passes meaningless concepts.
        - `constant_gradient`: all that follows the layer is linear. The gradient is then the same
          for every input, up to its position, and the score says nothing about their content.
        - `shift`: how far the concept's examples lie beyond the pool's along the mean gradient, in
          standard deviations of the pool. It needs no CAV. Its standard error is `shift_error`.

    Examples
    --------
    In this model, feature 0 raises the logit of class 0 and lowers that of class 1. A concept
    whose examples are high in feature 0 therefore scores 1 for class 0, and 0 for class 1.

    >>> import numpy as np
    >>> import torch
    >>> from torch import nn
    >>> class Model(nn.Module):
    ...     def __init__(self):
    ...         super().__init__()
    ...         self.features = nn.Identity()
    ...     def forward(self, x):
    ...         evidence = self.features(x)[:, 0].tanh()
    ...         return torch.stack([evidence, -evidence], dim=1)
    >>> x = np.random.default_rng(0).normal(size=(150, 20))
    >>> x[:30, 0] += 4
    >>> inputs = {0: x[130:140], 1: x[140:]}
    >>> table = tcav(Model(), ["features"], {"high": x[:30]}, x[30:130], inputs)
    >>> table[["concept", "target", "score", "significant"]]
      concept  target  score  significant
    0    high       0    1.0         True
    1    high       1    0.0         True
    """
    experiment = Experiment(
        model,
        layers,
        concepts,
        random,
        inputs,
        runs=runs,
        seed=seed,
        groups=groups,
        lacks=lacks,
        output=output,
        extras=extras,
        cav=cav,
        pooling=pooling,
        feature_axis=feature_axis,
        preprocess=preprocess,
        statistic=statistic,
        permutations=permutations,
        alpha=alpha,
        batch_size=batch_size,
    )
    devices = {tensor.device for tensor in chain(model.parameters(), model.buffers())}
    rows = []
    with seeded(seed, *devices):  # for models and Datasets that draw random numbers
        for result in experiment:
            for concept, target in product(concepts, inputs):
                scores = result.scores(concept, target)  # (runs,)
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
                    "shift": result.shift[concept, target][0],
                    "shift_error": result.shift[concept, target][1],
                }
                rows.append(row)
            result.cavs.clear()  # before the next layer's are made
    table = pd.DataFrame(rows)
    table.insert(7, "p_adjusted", holm(table["p_value"].to_numpy()))
    table.insert(8, "significant", table["p_adjusted"] <= alpha)

    untested = table["concept"][table["p_value"].isna()]
    if experiment.permutations and len(untested):
        names = ", ".join(map(repr, untested.unique()))
        warnings.warn(f"there is no test for {names}: too few separate groups", stacklevel=2)
    return table
