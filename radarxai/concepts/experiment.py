"""One TCAV experiment, arranged so that the model runs once on each example."""

import math
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from radarxai.concepts.cav import Contrast, Kind, Pool
from radarxai.concepts.probe import Batch, Examples, Probe
from radarxai.concepts.significance import permutation_test

MIN_EXAMPLES, MAX_EXAMPLES, MAX_POOL, MAX_PERMUTATIONS = 5, 10_000, 1_000, 200_000
LAYER_BYTES, GRADIENT_BYTES = 2**30, 2**28  # for layers that share a pass; for kept gradients


@dataclass
class LayerResult:
    """All that was found at one layer. Under the concept None are CAVs between random sets."""

    layer: str
    cavs: dict[str | None, Tensor] = field(default_factory=dict)  # (runs, values), of length 1
    accuracy: dict[str, float] = field(default_factory=dict)
    # By (concept, target): Eq. 1 as (runs, inputs), and the permutation test.
    sensitivities: dict[tuple[str | None, Any], np.ndarray] = field(default_factory=dict)
    p_value: dict[tuple[str, Any], float] = field(default_factory=dict)
    constant_gradient: dict[Any, bool] = field(default_factory=dict)  # by target

    def scores(self, concept: str | None, target: Hashable) -> np.ndarray:
        """Each run's share of inputs with a positive sensitivity."""
        return (self.sensitivities[concept, target] > 0).mean(axis=1)


def class_logit(output: Any, target: Any, _extra: Any) -> Tensor:
    if not torch.is_tensor(output) or output.ndim != 2:
        given = tuple(output.shape) if torch.is_tensor(output) else type(output).__name__
        raise ValueError(f"the model gives {given} and not (batch, classes); pass `output`")
    if target not in range(output.shape[1]):
        raise ValueError(f"the target must be 0 to {output.shape[1] - 1}, not {target!r}")
    return output[:, target]


@dataclass
class Experiment:
    """The arguments of `tcav`, which explains them. Iterating gives a `LayerResult` a layer."""

    model: nn.Module
    layers: Sequence[str]
    concepts: Mapping[str, Examples]
    random: Examples
    inputs: Mapping[Any, Examples]
    _: KW_ONLY
    runs: int = 20
    seed: int = 0
    groups: Mapping[str, Sequence] | None = None
    output: Callable[[Any, Any, Any], Tensor] = class_logit
    extras: Mapping[Any, Any] | None = None
    cav: Kind = "linear"
    pooling: Literal["mean"] | None = None
    statistic: Literal["direction", "strength"] = "direction"
    permutations: int | None = None
    alpha: float = 0.05
    batch_size: int = 16

    def __post_init__(self) -> None:
        self.layers = (
            [self.layers] if isinstance(self.layers, str) else [*dict.fromkeys(self.layers)]
        )
        self._check_settings()
        self._check_sets()
        self._probe(self.layers)
        self.level = self.alpha / (len(self.layers) * len(self.concepts) * len(self.inputs))
        enough = math.ceil(1 / self.level) - 1
        if self.permutations is None:
            self.permutations = max(999, 2 * enough)
        if not 0 <= self.permutations <= MAX_PERMUTATIONS:
            limit = f"0 to {MAX_PERMUTATIONS:,}"
            raise ValueError(f"`permutations` must be {limit}; it is {self.permutations:,}")
        if 0 < self.permutations < enough:
            cause = f"these comparisons take {enough:,} permutations"
            warnings.warn(f"nothing can be significant: {cause}", stacklevel=4)

        rng = np.random.default_rng(self.seed)
        self.pool = np.sort(rng.permutation(len(self.random))[:MAX_POOL])
        usual = int(np.median([len(examples) for examples in self.concepts.values()]))
        size = min(usual, len(self.pool) // 2)
        self.draws = [  # for each run: its random set, and another that plays the concept
            rng.permutation(len(self.pool))[: 2 * size].reshape(2, size) for _ in range(self.runs)
        ]

    def __iter__(self) -> Iterator[LayerResult]:
        first = self._probe(self.layers).activations(self.random, self.pool[:1])
        held = 4 * (len(self.pool) + self.runs * len(self.concepts))  # bytes for each value
        together: list[str] = []
        for layer in self.layers:
            if together and held * sum(first[x].numel() for x in [*together, layer]) > LAYER_BYTES:
                yield from self._run(together, first)
                together = []
            together.append(layer)
        yield from self._run(together, first)

    def _run(self, layers: list[str], first: Batch) -> list[LayerResult]:
        """The test needs the mean gradients before the concepts, and the scores each one after."""
        probe, results = self._probe(layers), [LayerResult(layer) for layer in layers]
        each = 4 * sum(first[layer].numel() for layer in layers)
        keep = each * sum(map(len, self.inputs.values())) <= GRADIENT_BYTES
        kept: dict[Any, list[Batch]] = {target: [] for target in self.inputs}
        means = {x: torch.zeros(len(self.inputs), first[x].numel()) for x in layers}
        for k, target in enumerate(self.inputs):
            sums = []
            for batch, summed in self._gradients(probe, target):
                kept[target] += [batch] * keep
                sums.append(summed)
                for layer in layers:
                    means[layer][k] += batch[layer].sum(dim=0) / len(self.inputs[target])
            for result in results:
                rows = torch.cat([summed[result.layer] for summed in sums])
                same = (rows - rows[0]).abs().max() <= 1e-4 * rows.abs().max()
                result.constant_gradient[target] = bool(same)

        self._fit_cavs(probe, results, means)
        for target in self.inputs:
            parts: dict[tuple[str, str | None], list[Tensor]] = {}
            for batch in kept[target] or (b for b, _ in self._gradients(probe, target)):
                for result in results:
                    for name, cavs in result.cavs.items():
                        along = cavs @ batch[result.layer].T  # Eq. 1
                        parts.setdefault((result.layer, name), []).append(along)
            for (layer, name), values in parts.items():
                results[layers.index(layer)].sensitivities[name, target] = torch.cat(
                    values, 1
                ).numpy()
        return results

    def _fit_cavs(self, probe: Probe, results: list[LayerResult], means: Batch) -> None:
        """Hold the pool's activations, and take one concept at a time past them."""
        pools = {x: Pool(values) for x, values in probe.activations(self.random, self.pool).items()}
        for name, examples in self.concepts.items():
            activations, n, groups = probe.activations(examples), len(examples), self._groups(name)
            for result in results:
                contrast = Contrast(activations.pop(result.layer), pools[result.layer], self.cav)
                rng = np.random.default_rng([self.seed, 1])
                if not result.cavs:
                    result.cavs[None] = contrast.fit([(n + b, n + a) for a, b in self.draws])
                result.cavs[name] = contrast.fit([(np.arange(n), n + a) for a, _ in self.draws])
                result.accuracy[name] = contrast.accuracy(groups, rng)
                if self.permutations:
                    p = permutation_test(
                        contrast,
                        means[result.layer],
                        groups,
                        permutations=self.permutations,
                        smallest=self.level,
                        rng=rng,
                        unit=self.statistic == "direction",
                    )
                    result.p_value |= {(name, t): p[k] for k, t in enumerate(self.inputs)}
                del contrast  # before the next concept's activations arrive

    def _probe(self, layers: Sequence[str]) -> Probe:
        return Probe(self.model, layers, pooled=bool(self.pooling), batch_size=self.batch_size)

    def _gradients(self, probe: Probe, target: Hashable) -> Iterator[tuple[Batch, Batch]]:
        extras = None if self.extras is None else self.extras[target]
        extras = extras if extras is None or torch.is_tensor(extras) else np.asarray(extras)

        def scalar(output: Any, index: np.ndarray) -> Tensor:
            return self.output(output, target, None if extras is None else extras[index])

        return probe.gradients(self.inputs[target], scalar)

    def _groups(self, concept: str) -> np.ndarray:
        """A number for the group of each of the concept's examples, and then of the pool's."""
        if self.groups is None:
            return np.arange(len(self.concepts[concept]) + len(self.pool))
        mine, others = (np.asarray(self.groups[n]).astype(object) for n in (concept, "random"))
        return pd.factorize(np.concatenate([mine, others[self.pool]]), use_na_sentinel=False)[0]

    def _check_settings(self) -> None:
        for name, fine, wanted in [
            ("cav", self.cav in ("linear", "means"), '"linear" or "means"'),
            ("pooling", self.pooling in (None, "mean"), 'None or "mean"'),
            ("statistic", self.statistic in ("direction", "strength"), '"direction" or "strength"'),
            ("runs", 2 <= self.runs <= 1000, "2 to 1000"),
            ("alpha", 0 < self.alpha < 1, "between 0 and 1"),
            ("batch_size", self.batch_size >= 1, "1 or more"),
            *((n, len(getattr(self, n)), "not empty") for n in ("layers", "concepts", "inputs")),
        ]:
            if not fine:
                raise ValueError(f"`{name}` must be {wanted}; it is {getattr(self, name)!r}")

    def _check_sets(self) -> None:
        for what, examples, least, most in [
            *(
                (f"the concept {n!r}", x, MIN_EXAMPLES, MAX_EXAMPLES)
                for n, x in self.concepts.items()
            ),
            ("the random pool", self.random, 2 * MIN_EXAMPLES, math.inf),
            *((f"the target {target!r}", x, 2, math.inf) for target, x in self.inputs.items()),
        ]:
            if not least <= len(examples) <= most:
                limit = f"at least {least}" if len(examples) < least else f"at most {most:,}"
                raise ValueError(f"{what} has {len(examples):,} examples, and takes {limit}")
        if self.groups is not None and "random" in self.concepts:
            raise ValueError("in `groups`, 'random' means the pool; give the concept another name")
        sets = {"groups": {**self.concepts, "random": self.random}, "extras": self.inputs}
        for argument, wanted in sets.items():
            given = getattr(self, argument)
            for name in wanted if given is not None else ():
                if len(given.get(name, ())) != len(wanted[name]):
                    raise ValueError(
                        f"`{argument}[{name!r}]` must have {len(wanted[name])} entries"
                    )
