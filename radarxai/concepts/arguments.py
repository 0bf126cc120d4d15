"""Setting up a TCAV experiment: its random sets, its use of memory, and checks of its arguments.

The method itself is in experiment.py.
"""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from radarxai.concepts.inputs import Examples
from radarxai.concepts.significance import Statistic

MIN_EXAMPLES = 5
MAX_EXAMPLES = 10_000
MAX_POOL = 1_000
MAX_PERMUTATIONS = 200_000

VALUE_BYTES = 4  # float32
LAYER_BYTES = 2**30  # for the layers that share a pass through the model
GRADIENT_BYTES = 2**28  # more gradients than this are computed twice instead of being kept


def draw_random_sets(
    concepts: Mapping[str, Examples], random: Examples, runs: int, seed: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The positions in `random` that make the pool, and each run's positions in that pool.

    A run's are (2, size): its random set, and a second one that stands in for a concept.
    """
    rng = np.random.default_rng(seed)
    pool = np.sort(rng.permutation(len(random))[:MAX_POOL])
    median = int(np.median([len(examples) for examples in concepts.values()]))
    size = min(median, len(pool) // 2)
    draws = [rng.permutation(len(pool))[: 2 * size].reshape(2, size) for _ in range(runs)]
    return pool, draws


def against_each_other(
    concepts: Mapping[str, Examples], groups: Mapping[str, Sequence] | None, lacks: Mapping | None
) -> tuple[dict[str, Sequence] | None, dict[str, np.ndarray]]:
    """The `groups` and `lacks` of relative TCAV, whose pool is all the concepts in a row."""
    if len(concepts) < 2 or lacks:
        raise ValueError('`random="others"` takes two concepts or more, and no `lacks`')
    owner = np.repeat(range(len(concepts)), [len(examples) for examples in concepts.values()])
    lacking = {name: owner != k for k, name in enumerate(concepts)}
    if groups is None:
        return None, lacking
    of_pool = [group for name in concepts for group in np.asarray(groups.get(name, ())).tolist()]
    return {**groups, "random": pd.Series(of_pool, dtype=object)}, lacking


def without_concept(
    lacks: Mapping[str, ArrayLike],
    concepts: Mapping[str, Examples],
    random: Examples,
    pool: np.ndarray,
) -> dict[str, np.ndarray]:
    """For each concept, the positions in the `pool` of the examples that may be set against it."""
    without = dict.fromkeys(concepts, np.arange(len(pool)))
    for name, given in lacks.items():
        marks = np.asarray(given)
        if name not in concepts:
            raise ValueError(f"`lacks` names {name!r}, which is not among the concepts")
        if marks.dtype != bool or marks.shape != (len(random),):
            raise ValueError(f"`lacks[{name!r}]` must be {len(random)} bools")
        without[name] = np.flatnonzero(marks[pool])
        _check_size(f"the pool without {name!r}", without[name], 2 * MIN_EXAMPLES)
    return without


def group_numbers(
    groups: Mapping[str, Sequence] | None, concept: str, examples: int, pool: np.ndarray
) -> np.ndarray:
    """A number for the group of each of the concept's examples, and then of the pool's."""
    if groups is None:
        return np.arange(examples + len(pool))
    of_concept = np.asarray(groups[concept]).astype(object)
    of_pool = np.asarray(groups["random"]).astype(object)[pool]
    numbers, _ = pd.factorize(np.concatenate([of_concept, of_pool]), use_na_sentinel=False)
    return numbers


def count_permutations(permutations: int | None, level: float) -> int:
    """The number that was asked for, or else enough for a p-value well below `level`."""
    enough = math.ceil(1 / level) - 1
    if permutations is None:
        if enough > MAX_PERMUTATIONS:
            raise ValueError(
                f"so many comparisons take {enough:,} permutations, over the limit of "
                f"{MAX_PERMUTATIONS:,}; test fewer concepts, targets or layers at a time"
            )
        permutations = min(max(999, 2 * enough), MAX_PERMUTATIONS)
    if not 0 <= permutations <= MAX_PERMUTATIONS:
        limit = f"0 to {MAX_PERMUTATIONS:,}"
        raise ValueError(f"`permutations` must be {limit}; it is {permutations:,}")
    if 0 < permutations < enough:
        cause = f"these comparisons take {enough:,} permutations"
        warnings.warn(f"nothing can be significant: {cause}", stacklevel=5)  # the caller of tcav
    return permutations


def split_into_passes(sizes: dict[str, int], vectors: int) -> Iterator[dict[str, int]]:
    """Split layers of these sizes, so that so many vectors for each layer of a pass fit at once."""
    together: dict[str, int] = {}
    for layer, size in sizes.items():
        if together and VALUE_BYTES * vectors * (sum(together.values()) + size) > LAYER_BYTES:
            yield together
            together = {}
        together[layer] = size
    yield together


def gradients_fit_in_memory(sizes: dict[str, int], inputs: Mapping[Any, Examples]) -> bool:
    """Whether the gradients of all the inputs can be kept, at layers of these sizes."""
    count = sum(len(examples) for examples in inputs.values())
    return VALUE_BYTES * sum(sizes.values()) * count <= GRADIENT_BYTES


def check_settings(given: Mapping[str, Any]) -> None:
    """Raise a ValueError for the first of `tcav`'s arguments that is out of range or empty."""
    for name, fine, wanted in [
        ("cav", given["cav"] in ("linear", "means"), '"linear" or "means"'),
        ("pooling", given["pooling"] in (None, "mean"), 'None or "mean"'),
        ("statistic", given["statistic"] in get_args(Statistic), f"one of {get_args(Statistic)}"),
        ("runs", 2 <= given["runs"] <= 1000, "2 to 1000"),
        ("alpha", 0 < given["alpha"] < 1, "between 0 and 1"),
        ("batch_size", given["batch_size"] >= 1, "1 or more"),
        ("layers", len(given["layers"]) > 0, "not empty"),
        ("concepts", len(given["concepts"]) > 0, "not empty"),
        ("inputs", len(given["inputs"]) > 0, "not empty"),
    ]:
        if not fine:
            raise ValueError(f"`{name}` must be {wanted}; it is {given[name]!r}")


def check_sizes(
    concepts: Mapping[str, Examples],
    random: Examples,
    inputs: Mapping[Any, Examples],
    groups: Mapping[str, Sequence] | None,
    extras: Mapping[Any, Any] | None,
) -> None:
    """Raise a ValueError if a set is too small or large, or its groups or extras do not match."""
    for name, examples in concepts.items():
        _check_size(f"the concept {name!r}", examples, MIN_EXAMPLES, MAX_EXAMPLES)
    _check_size("the random pool", random, 2 * MIN_EXAMPLES)
    for target, examples in inputs.items():
        _check_size(f"the target {target!r}", examples, 2)
    if groups is not None:
        if "random" in concepts:
            raise ValueError("in `groups`, 'random' means the pool; give the concept another name")
        _check_entries("groups", groups, {**concepts, "random": random})
    if extras is not None:
        _check_entries("extras", extras, inputs)


def _check_size(what: str, examples: Examples, least: int, most: float = math.inf) -> None:
    if not least <= len(examples) <= most:
        limit = f"at least {least}" if len(examples) < least else f"at most {most:,}"
        raise ValueError(f"{what} has {len(examples):,} examples, and takes {limit}")


def _check_entries(argument: str, given: Mapping, sets: Mapping[Any, Examples]) -> None:
    for name, examples in sets.items():
        if len(given.get(name, ())) != len(examples):
            raise ValueError(f"`{argument}[{name!r}]` must have {len(examples)} entries")
