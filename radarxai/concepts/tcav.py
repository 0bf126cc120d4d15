"""Testing with concept activation vectors, TCAV (Kim et al., arXiv:1711.11279).

The method has four steps:

1. A linear classifier tells a concept's activations at a layer from those of random examples.
   Its weights, scaled to length 1, are the concept activation vector, or CAV (cav.py).
2. An input's `sensitivity` is the slope of its class's logit along the CAV.
3. The `score` is the share of the class's inputs whose sensitivity is positive.
4. A permutation test asks whether random examples would have done as well (significance.py).

`Experiment` takes a model through these steps, and `tcav` gathers the results in a table.
The equation numbers are those of Shang et al. (2024).
"""

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain, product
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from radarxai.concepts.cav import Contrast, Kind, Pool
from radarxai.concepts.experiment import (
    check_settings,
    check_sizes,
    count_permutations,
    draw_random_sets,
    gradients_fit_in_memory,
    group_numbers,
    split_into_passes,
    without_concept,
)
from radarxai.concepts.inputs import Examples, ExampleSet
from radarxai.concepts.naming import class_logit, class_number, layer_names
from radarxai.concepts.probe import Batch, Probe, check_size
from radarxai.concepts.significance import Statistic, holm, paper_t_test, permutation_test, shift
from radarxai.training.seeding import seeded

Array = TypeVar("Array", np.ndarray, Tensor)


def sensitivity(gradients: Array, cavs: Array) -> Array:
    """Eq. 1 of Shang et al. (2024): the slope of the logit along a CAV, S(x) = ∇h(f(x)) · v.

    Here f(x) are an input's activations at a layer, h is the rest of the network up to the logit,
    and v is the CAV.

    Parameters
    ----------
    gradients : array or tensor of shape (inputs, values)
        The gradient of each input's logit with respect to the layer's flattened activations.
    cavs : array or tensor of shape (runs, values) or (values,)
        CAVs of length 1. They are a tensor if the gradients are.

    Returns
    -------
    array or tensor of shape (runs, inputs) or (inputs,)
        Positive where a step towards the concept raises the logit.

    Examples
    --------
    A CAV along the first axis picks out the first value of each gradient.

    >>> import numpy as np
    >>> gradients = np.array([[2.0, 5.0], [-1.0, 5.0], [0.5, 5.0]])
    >>> sensitivity(gradients, np.array([1.0, 0.0])).tolist()
    [2.0, -1.0, 0.5]
    """
    return cavs @ gradients.T


def score(sensitivities: ArrayLike) -> np.ndarray:
    """The TCAV score of Kim et al.: the share of inputs whose sensitivity is positive.

    Shang et al. describe this score in their text. Their Eq. 2 is the mean sensitivity instead.

    Parameters
    ----------
    sensitivities : array of shape (runs, inputs) or (inputs,)
        As `sensitivity` gives them.

    Returns
    -------
    array of shape (runs,), or one number
        From 0 to 1.

    Examples
    --------
    >>> float(score([2.0, -1.0, 0.5, 3.0]))
    0.75
    """
    return np.mean(np.asarray(sensitivities) > 0, axis=-1)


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
    statistic: Statistic = "direction",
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
    random : examples
        One pool of at least 10 other examples. At most 1,000 are used.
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
    statistic : "direction", "strength" or "shift"
        The test is of the unit CAV; with "strength", its length counts too. That finds more in a
        narrow layer, where any direction lies fairly near the gradient. With "shift", the test is
        of the column of that name, whatever the CAV.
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
        - `p_value`: how often random groups, in the concept's place, have as large a mean
          sensitivity of either sign. NaN if there is no test.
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


@dataclass
class LayerResult:
    """All that was found at one layer. `Experiment` describes the fields."""

    layer: str
    cavs: dict[str | None, Tensor] = field(default_factory=dict)
    accuracy: dict[str, float] = field(default_factory=dict)
    sensitivities: dict[tuple[str | None, Any], np.ndarray] = field(default_factory=dict)
    p_value: dict[tuple[str, Any], float] = field(default_factory=dict)
    constant_gradient: dict[Any, bool] = field(default_factory=dict)
    shift: dict[tuple[str, Any], tuple[float, float]] = field(default_factory=dict)

    def scores(self, concept: str | None, target: Hashable) -> np.ndarray:
        """Each run's TCAV score, (runs,)."""
        return score(self.sensitivities[concept, target])


@dataclass
class Experiment:
    """The computation behind `tcav`. Iterate over it for the CAVs and the results of each run.

    It takes the same arguments as `tcav`, which explains the keyword-only ones.

    Parameters
    ----------
    model : torch.nn.Module
        The model to explain.
    layers : list
        Modules of the model, or their names from `model.named_modules()`.
    concepts : dict
        For each concept's name, its examples.
    random : examples
        The pool of other examples.
    inputs : dict
        For each target, inputs of that class.

    Yields
    ------
    LayerResult
        One for each layer. The concept `None` stands for CAVs between two random sets.

        - `layer`: its name.
        - `cavs[concept]`: a tensor of shape (runs, values), each row of length 1.
        - `accuracy[concept]`: that of the CAV, on held-out groups.
        - `sensitivities[concept, target]`: Eq. 1, as an array of shape (runs, inputs).
        - `scores(concept, target)`: the TCAV scores, of shape (runs,).
        - `p_value[concept, target]`: that of the permutation test, not yet corrected.
        - `constant_gradient[target]`: whether all that follows the layer is linear.
        - `shift[concept, target]`: the shift along the mean gradient, and its standard error.

    Examples
    --------
    The concept differs from the pool in feature 0 alone, so its CAV points along that axis. The
    model passes its input on, so the logit of class 0 is feature 0 and has a slope of 1.

    >>> import numpy as np
    >>> from torch import nn
    >>> model = nn.Sequential(nn.Identity())
    >>> pool = np.zeros((10, 2))
    >>> concepts = {"high": pool + [3, 0]}
    >>> [result] = Experiment(model, ["0"], concepts, pool, {0: pool[:3]}, runs=2)
    >>> np.allclose(result.cavs["high"].numpy(), [[1, 0], [1, 0]])
    True
    >>> result.sensitivities["high", 0].round(3).tolist()
    [[1.0, 1.0, 1.0], [1.0, 1.0, 1.0]]
    """

    model: nn.Module
    layers: Sequence[Any]
    concepts: Mapping[str, Examples]
    random: Examples
    inputs: Mapping[Any, Examples]
    _: KW_ONLY
    runs: int = 20
    seed: int = 0
    groups: Mapping[str, Sequence] | None = None
    lacks: Mapping[str, ArrayLike] | None = None
    output: Callable[[Any, Any, Any], Tensor] = class_logit
    extras: Mapping[Any, Any] | None = None
    cav: Kind = "linear"
    pooling: Literal["mean"] | None = None
    feature_axis: int | None = None
    preprocess: Callable[[Tensor], Tensor] | None = None
    statistic: Statistic = "direction"
    permutations: int | None = None
    alpha: float = 0.05
    batch_size: int = 16

    def __post_init__(self) -> None:
        self.layers = layer_names(self.model, self.layers)
        self.concepts = {name: ExampleSet.of(given) for name, given in self.concepts.items()}
        self.random = ExampleSet.of(self.random)
        self.inputs = {target: ExampleSet.of(given) for target, given in self.inputs.items()}
        self.classes = {  # a reader's own `output` gets the targets as they are
            target: class_number(self.model, target) if self.output is class_logit else target
            for target in self.inputs
        }
        check_settings(vars(self))
        check_sizes(self.concepts, self.random, self.inputs, self.groups, self.extras)
        self._probe(self.layers)  # fails now if the model lacks one

        comparisons = len(self.layers) * len(self.concepts) * len(self.inputs)
        self.level = self.alpha / comparisons  # the smallest p-value must get below this
        self.permutations = count_permutations(self.permutations, self.level)
        self.pool, self.draws = draw_random_sets(self.concepts, self.random, self.runs, self.seed)
        self.without = without_concept(self.lacks or {}, self.concepts, self.random, self.pool)

    def __iter__(self) -> Iterator[LayerResult]:
        probe = self._probe(self.layers)
        one_example = probe.activations(self.random, self.pool[:1])
        self.layouts = probe.layouts
        sizes = {layer: one_example[layer].numel() for layer in self.layers}
        vectors = len(self.pool) + self.runs * len(self.concepts)  # activations and CAVs
        for together in split_into_passes(sizes, vectors):
            yield from self._run(together)

    def _run(self, sizes: dict[str, int]) -> list[LayerResult]:
        """The method, for layers of so many values that share each pass through the model."""
        probe = self._probe(list(sizes))
        probe.layouts = self.layouts
        results = [LayerResult(layer) for layer in sizes]
        # The test needs the mean gradients before the CAVs, and Eq. 1 each gradient after them.
        means, kept = self._mean_gradients(probe, results, sizes)
        self._fit_and_test_cavs(probe, results, means)
        for target in self.inputs:
            batches = kept[target] or (batch for batch, _ in self._gradients(probe, target))
            self._find_sensitivities(results, target, batches)
        return results

    def _fit_and_test_cavs(self, probe: Probe, results: list[LayerResult], means: Batch) -> None:
        """Steps 1 and 4. The pool's activations stay in memory, and one concept's at a time."""
        pool_activations = probe.activations(self.random, self.pool)
        pools = {layer: Pool(values) for layer, values in pool_activations.items()}
        for result in results:
            nothing = pools[result.layer].values[:0]  # two random sets need no concept
            random_pairs = [(second, first) for first, second in self.draws]
            result.cavs[None] = Contrast(nothing, pools[result.layer], self.cav).fit(random_pairs)
        for name, examples in self.concepts.items():
            activations = probe.activations(examples)
            n = len(examples)  # a Contrast numbers the pool's examples from here
            allowed = self.without[name]
            draws = self.draws
            if len(allowed) < len(self.pool):
                _, draws = draw_random_sets({name: examples}, allowed, self.runs, self.seed)
            concept_pairs = [(np.arange(n), n + first) for first, _ in draws]
            groups = group_numbers(self.groups, name, n, self.pool[allowed])
            for result in results:
                pool = pools[result.layer].part(allowed)
                check_size(result.layer, activations[result.layer].shape[1], len(pool.mean))
                contrast = Contrast(activations.pop(result.layer), pool, self.cav)
                rng = np.random.default_rng([self.seed, 1])
                result.cavs[name] = contrast.fit(concept_pairs)
                result.accuracy[name] = contrast.accuracy(groups, rng)
                along = contrast.project(means[result.layer]).double().numpy()
                for target, value, error in zip(self.inputs, *shift(along, groups, n), strict=True):
                    result.shift[name, target] = (value, error)
                if self.permutations:
                    p_values = permutation_test(
                        contrast,
                        means[result.layer],
                        groups,
                        permutations=self.permutations,
                        smallest=self.level,
                        rng=rng,
                        statistic=self.statistic,
                    )
                    for target, p in zip(self.inputs, p_values, strict=True):
                        result.p_value[name, target] = p
                del contrast, pool  # before the next concept's activations arrive

    def _find_sensitivities(
        self, results: list[LayerResult], target: Hashable, batches: Iterable[Batch]
    ) -> None:
        """Step 2, for each batch of a target's gradients and every CAV."""
        parts: dict[tuple[str, str | None], list[Tensor]] = {}  # by layer and concept
        for gradients in batches:
            for result in results:
                for name, cavs in result.cavs.items():
                    part = sensitivity(gradients[result.layer], cavs)  # (runs, batch)
                    parts.setdefault((result.layer, name), []).append(part)
        for result in results:
            for name in result.cavs:
                whole = torch.cat(parts[result.layer, name], dim=1)  # (runs, inputs)
                result.sensitivities[name, target] = whole.numpy()

    def _mean_gradients(
        self, probe: Probe, results: list[LayerResult], sizes: dict[str, int]
    ) -> tuple[Batch, dict[Any, list[Batch]]]:
        """Each layer's mean gradients, (targets, values), and each target's batches if they fit.

        It also marks the results whose gradient is the same for all inputs.
        """
        keep = gradients_fit_in_memory(sizes, self.inputs)
        kept: dict[Any, list[Batch]] = {target: [] for target in self.inputs}
        means = {layer: torch.zeros(len(self.inputs), size) for layer, size in sizes.items()}
        for k, (target, inputs) in enumerate(self.inputs.items()):
            sums = []
            for batch, summed in self._gradients(probe, target):
                if keep:
                    kept[target].append(batch)
                sums.append(summed)
                for layer, size in sizes.items():
                    check_size(layer, batch[layer].shape[1], size)
                    means[layer][k] += batch[layer].sum(dim=0) / len(inputs)
            for result in results:
                rows = torch.cat([summed[result.layer] for summed in sums])  # (inputs, channels)
                same = (rows - rows[0]).abs().max() <= 1e-4 * rows.abs().max()
                result.constant_gradient[target] = bool(same)
        return means, kept

    def _gradients(self, probe: Probe, target: Hashable) -> Iterator[tuple[Batch, Batch]]:
        extras = None if self.extras is None else self.extras[target]
        if extras is not None and not torch.is_tensor(extras):
            extras = np.asarray(extras)

        def logit(output: Any, index: np.ndarray) -> Tensor:
            of_batch = None if extras is None else extras[index]
            return self.output(output, self.classes[target], of_batch)

        return probe.gradients(self.inputs[target], logit)

    def _probe(self, layers: Sequence[str]) -> Probe:
        return Probe(
            self.model,
            layers,
            pooled=bool(self.pooling),
            feature_axis=self.feature_axis,
            preprocess=self.preprocess,
            batch_size=self.batch_size,
        )
