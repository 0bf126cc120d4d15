"""The computation behind `tcav`, one layer at a time, and a closer look at its results."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from radarxai.concepts.arguments import (
    against_each_other,
    check_settings,
    check_sizes,
    count_permutations,
    draw_random_sets,
    gradients_fit_in_memory,
    group_numbers,
    split_into_passes,
    without_concept,
)
from radarxai.concepts.cav import Contrast, Kind, Pool
from radarxai.concepts.inputs import Examples, ExampleSet
from radarxai.concepts.naming import class_logit, class_number, layer_names
from radarxai.concepts.probe import Batch, Probe, check_size
from radarxai.concepts.sensitivities import score, sensitivity
from radarxai.concepts.significance import Statistic, permutation_test, shift
from radarxai.progress import progress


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

    def by_input(self) -> pd.DataFrame:
        """A row for each `concept`, `target` and `input`, with its `sensitivity` over the runs."""
        rows = [
            (concept, target, self.layer, position, float(value))
            for (concept, target), values in self.sensitivities.items()
            if concept is not None
            for position, value in enumerate(values.mean(axis=0))
        ]
        return pd.DataFrame(rows, columns=["concept", "target", "layer", "input", "sensitivity"])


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
    random : examples, or "others"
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
        - `by_input()`: a table of each input's sensitivity, as the mean over the runs.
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
    statistic: Statistic = "margin"
    permutations: int | None = None
    alpha: float = 0.05
    batch_size: int = 16

    def __post_init__(self) -> None:
        self.layers = layer_names(self.model, self.layers)
        self.concepts = {name: ExampleSet.of(given) for name, given in self.concepts.items()}
        if isinstance(self.random, str):
            if self.random != "others":
                raise ValueError(f'`random` must be examples or "others"; it is {self.random!r}')
            self.sources = list(self.concepts.values())
            self.groups, self.lacks = against_each_other(self.concepts, self.groups, self.lacks)
        else:
            self.sources = [ExampleSet.of(self.random)]
        random = range(sum(map(len, self.sources)))
        self.inputs = {target: ExampleSet.of(given) for target, given in self.inputs.items()}
        self.classes = {  # a reader's own `output` gets the targets as they are
            target: class_number(self.model, target) if self.output is class_logit else target
            for target in self.inputs
        }
        check_settings(vars(self))
        check_sizes(self.concepts, random, self.inputs, self.groups, self.extras)
        self._probe(self.layers)  # fails now if the model lacks one

        comparisons = len(self.layers) * len(self.concepts) * len(self.inputs)
        self.level = self.alpha / comparisons  # the smallest p-value must get below this
        self.permutations = count_permutations(self.permutations, self.level)
        self.pool, self.draws = draw_random_sets(self.concepts, random, self.runs, self.seed)
        self.without = without_concept(self.lacks or {}, self.concepts, random, self.pool)

    def __iter__(self) -> Iterator[LayerResult]:
        probe = self._probe(self.layers)
        one_example = self._pool_activations(probe, self.pool[:1])
        self.layouts = probe.layouts
        sizes = {layer: one_example[layer].numel() for layer in self.layers}
        vectors = len(self.pool) + self.runs * len(self.concepts)  # activations and CAVs
        for together in split_into_passes(sizes, vectors):
            yield from self._run(together)

    def where(self, result: LayerResult, concept: str, target: Hashable) -> np.ndarray:
        """Where a concept acts: each input's sensitivity, split among the layer's positions.

        It is (inputs, height, width) for feature maps, and (inputs, tokens) for text. Each map adds
        up to that input's sensitivity in `result.by_input()`.
        """
        probe = self._probe([result.layer])
        cav = result.cavs[concept].mean(dim=0)
        maps = []
        for gradients, count in probe.whole_gradients(self.inputs[target], self._logit(target)):
            layout = probe.layouts[result.layer]
            values = layout.by_example(gradients[result.layer], count)
            if self.pooling:
                maps.append(layout.features_first(values).movedim(1, -1) @ cav)
            else:
                maps.append(layout.features_first(values * cav.view(values.shape[1:])).sum(dim=1))
        if len({part.shape[1:] for part in maps}) > 1:
            raise ValueError("the inputs differ in size; pad them all to one, to get their maps")
        return torch.cat(maps).numpy()

    def furthest(self, result: LayerResult, concept: str, examples: Examples) -> np.ndarray:
        """The positions of any `examples`, from the one furthest along a concept's CAV to the last.

        If the first do not show the concept, the CAV stands for something else.
        """
        probe = self._probe([result.layer])
        examples = ExampleSet.of(examples)
        cav = result.cavs[concept].mean(dim=0)
        along = []
        for index in torch.arange(len(examples)).split(self.batch_size):
            values = probe.activations(examples, index.numpy())[result.layer]
            check_size(result.layer, values.shape[1], len(cav))
            along.append(values @ cav)
        return torch.cat(along).argsort(descending=True).numpy()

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
        pool_activations = self._pool_activations(probe, self.pool)
        pools = {layer: Pool(values) for layer, values in pool_activations.items()}
        for result in results:
            nothing = pools[result.layer].values[:0]  # two random sets need no concept
            random_pairs = [(second, first) for first, second in self.draws]
            result.cavs[None] = Contrast(nothing, pools[result.layer], self.cav).fit(random_pairs)
        for name, examples in progress(self.concepts.items(), "TCAV", unit="concept"):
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
                along = contrast.project(means[result.layer])
                shifts = shift(along.double().numpy(), groups, n)
                for target, value, error in zip(self.inputs, *shifts, strict=True):
                    result.shift[name, target] = (value, error)
                if self.permutations:
                    p_values = permutation_test(
                        contrast,
                        along,
                        groups,
                        permutations=self.permutations,
                        smallest=self.level,
                        rng=rng,
                        statistic=self.statistic,
                    )
                    for target, p in zip(self.inputs, p_values, strict=True):
                        result.p_value[name, target] = p
                del contrast, pool  # before the next concept's activations arrive

    def _pool_activations(self, probe: Probe, index: np.ndarray) -> Batch:
        """Those at these rising positions, which count through all the sets that make the pool."""
        parts = []
        for source in self.sources:
            if len(own := index[(index >= 0) & (index < len(source))]):
                parts.append(probe.activations(source, own))
            index = index - len(source)
        for part, layer in product(parts, probe.layers):
            check_size(layer, part[layer].shape[1], parts[0][layer].shape[1])
        if len(parts) == 1:
            return parts[0]
        return {layer: torch.cat([part.pop(layer) for part in parts]) for layer in probe.layers}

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
        return probe.gradients(self.inputs[target], self._logit(target))

    def _logit(self, target: Hashable) -> Callable[[Any, np.ndarray], Tensor]:
        extras = None if self.extras is None else self.extras[target]
        if extras is not None and not torch.is_tensor(extras):
            extras = np.asarray(extras)

        def logit(output: Any, index: np.ndarray) -> Tensor:
            of_batch = None if extras is None else extras[index]
            return self.output(output, self.classes[target], of_batch)

        return logit

    def _probe(self, layers: Sequence[str]) -> Probe:
        return Probe(
            self.model,
            layers,
            pooled=bool(self.pooling),
            feature_axis=self.feature_axis,
            preprocess=self.preprocess,
            batch_size=self.batch_size,
        )
