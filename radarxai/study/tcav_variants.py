"""Every way of doing TCAV on the detector, for the changes whose true effects we know."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from radarxai.concepts.cav import Contrast, Kind, Pool
from radarxai.concepts.probe import Batch, Probe
from radarxai.rangeangle import basic
from radarxai.rangeangle.record import LAYERS
from radarxai.rangeangle.sensor import SIZE
from radarxai.rangeangle.sequence import CLASSES
from radarxai.study import cache
from radarxai.study.concepts import UNSEEN
from radarxai.study.interventions import CHANGES, Interventions, varied
from radarxai.study.tcav_runs import Explainer, Windows, logit_at_object

SETS = ("picked", "picked, same ranges", "picked, same class", "made", "made, same class")
MAPS = ("whole", "pooled", "centred")
CAVS: tuple[Kind, ...] = ("linear", "means")
COLUMNS = ["sets", "maps", "cav", "layer", "change", "target", "score", "sensitivity"]
RUNS = 10

Views = Iterable[tuple[Tensor, ArrayLike]]  # windows, each with its object's cell
Values = dict[tuple[str, str], Tensor]  # by (maps, layer): (examples, values)
# By (sets, change, targets): for each run, the numbers of the concept's and the pool's examples.
Plan = dict[tuple[str, str, tuple[str, ...]], list[tuple[np.ndarray, np.ndarray]]]


def explanations(lab: Interventions) -> pd.DataFrame:
    """TCAV's score and sensitivity, with the `COLUMNS`. The model sees each example only twice."""
    study, source = lab.study, cache.source_key("study/tcav_variants.py")
    sizes = study.profile.survey, study.profile.examples, study.seed
    key = cache.key("tcav", source, study.detector.key, study.data.key(*UNSEEN), sizes)

    def compute() -> pd.DataFrame:
        gradients = {label: _gradients(lab, label) for label in CLASSES}
        rows = [*_picked(lab, gradients), *_made(lab, gradients)]
        return pd.DataFrame(rows, columns=COLUMNS)

    return cache.table(key, compute)


def matched(ranges: ArrayLike, pool: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """A member of the pool near each range. Half a metre of jitter varies the choice."""
    wanted = np.asarray(ranges) + rng.normal(0, 0.5, np.shape(ranges))
    return linear_sum_assignment(np.subtract.outer(wanted, np.asarray(pool)) ** 2)[1]


def _picked(lab: Interventions, gradients: dict[str, Values]) -> Iterator[tuple]:
    """Sets of objects that happen to show a concept, as the paper picks them."""
    study, n, rng = lab.study, lab.study.profile.examples, np.random.default_rng(lab.study.seed)
    stock = study.candidates.sample(frac=1, random_state=rng).groupby("label").head(n * 3 // 2)
    stock, others = stock.reset_index(), Explainer(study).pool(stock).reset_index()
    levels, plan = basic.levels(stock, basic.cuts(study.objects)), Plan()

    def like(mine: np.ndarray, among: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
        draws = (matched(stock["range_m"][mine], among["range_m"], rng) for _ in range(RUNS))
        return [(mine, among.index.to_numpy()[draw]) for draw in draws]

    for change, (_, _, concept) in CHANGES.items():
        [(rule, level)] = [
            (r, c.index(concept)) for r, c in basic.SUB_CONCEPTS.items() if concept in c
        ]
        mine = np.flatnonzero(levels[rule] == level)[:n]
        draws = (rng.permutation(len(others))[: len(mine)] for _ in range(RUNS))
        plan[SETS[0], change, CLASSES] = [(mine, draw) for draw in draws]
        plan[SETS[1], change, CLASSES] = like(mine, others)
        for label, own in stock.groupby("label")[rule]:
            third = own.sort_values(ascending=level == 0, kind="stable").index[: len(own) // 3]
            among = others[others["label"] == label]
            plan[SETS[2], change, (str(label),)] = like(third.to_numpy(), among)

    sides = (Windows(study, rows) for rows in (stock, others))
    found, pool = (_activations(lab, ((w[i], c) for i, c in enumerate(w.cells))) for w in sides)
    return _scores(found, {at: Pool(values) for at, values in pool.items()}, plan, gradients)


def _made(lab: Interventions, gradients: dict[str, Values]) -> Iterator[tuple]:
    """Sets of objects that were given the property, against the same objects without it."""
    twins = lab.new_scenes(CLASSES * (lab.study.profile.examples // 3), len(CLASSES))
    pools = {at: Pool(values) for at, values in _activations(lab, map(lab.view, twins)).items()}
    every = np.arange(len(twins))
    for change in CHANGES:
        plan: Plan = {(SETS[3], change, CLASSES): [(every, every)]}
        for k, label in enumerate(CLASSES):
            plan[SETS[4], change, (label,)] = [(every[k::3], every[k::3])]
        concept = _activations(lab, (lab.view(varied(scene, change)) for scene in twins))
        yield from _scores(concept, pools, plan, gradients)


def _scores(
    concept: Values, pools: dict[tuple[str, str], Pool], plan: Plan, gradients: dict[str, Values]
) -> Iterator[tuple]:
    for maps, layer in product(MAPS, LAYERS):
        contrast = Contrast(concept.pop((maps, layer)), pools[maps, layer], "linear")
        for contrast.kind, ((sets, change, targets), runs) in product(CAVS, plan.items()):
            cavs = contrast.fit([(mine, contrast.n + others) for mine, others in runs])
            for target in targets:
                along = cavs @ gradients[target][maps, layer].T  # Eq. 1
                found = (along > 0).float().mean().item(), along.mean().item()
                yield sets, maps, contrast.kind, layer, change, target, *found


def _activations(lab: Interventions, views: Views) -> Values:
    return _three_ways(lab, views, lambda probe, x, _: probe.activations(x), torch.mean)


def _gradients(lab: Interventions, label: str) -> Values:
    def gradients(probe: Probe, x: list[Tensor], cells: np.ndarray) -> Batch:
        [(whole, _)] = probe.gradients(x, lambda logits, _: logit_at_object(logits, label, cells))
        return whole

    return _three_ways(lab, map(lab.view, lab.scenes[label]), gradients, torch.sum)


def _three_ways(
    lab: Interventions, views: Views, run: Callable[..., Batch], over_space: Callable[..., Tensor]
) -> Values:
    """What `run` gives for the windows, that pooled over space, and the same for centred ones."""
    paths, views = list(LAYERS.values()), iter(views)
    probe, parts = Probe(lab.model, paths), {at: list[Tensor]() for at in product(MAPS, LAYERS)}
    channels = Probe(lab.model, paths, pooled=True).activations([lab.view(lab.scenes["car"][0])[0]])
    while batch := list(islice(views, probe.batch_size)):
        windows, cells = [x for x, _ in batch], np.array([cell for _, cell in batch])
        shifts = (SIZE // 2 - cells).tolist()
        rolled = [x.roll(shift, (-2, -1)) for x, shift in zip(windows, shifts, strict=True)]
        whole, centred = run(probe, windows, cells), run(probe, rolled, cells + shifts)
        for layer, path in LAYERS.items():
            by_channel = whole[path].view(len(batch), channels[path].shape[1], -1)
            parts["pooled", layer].append(over_space(by_channel, -1))
            parts["whole", layer].append(whole[path])
            parts["centred", layer].append(centred[path])
    return {at: torch.cat(parts.pop(at)) for at in list(parts)}
