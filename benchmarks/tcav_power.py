"""Which statistic finds a concept that a model is known to use, and passes over one that it is not?

python benchmarks/tcav_power.py [--seed N] [CASE ...]

The cases are zebra and sentiment, which need the `pretrained` extra; line; and rdrd, which needs
`radarxai fetch rdrd`. The last two use the networks of their chapters.
"""

import argparse
import contextlib
import importlib
import io
from collections.abc import Iterator
from itertools import product
from typing import Any, get_args

import numpy as np
import pandas as pd
import torch
from torch import nn

from benchmarks import sentences, zebras
from radarxai.concepts import tcav
from radarxai.concepts.naming import class_logit
from radarxai.concepts.probe import Probe
from radarxai.concepts.replay import Replay, replayable
from radarxai.concepts.significance import Statistic
from radarxai.rangedoppler.network import lead
from radarxai.rangedoppler.sets import draw_apart, sample

USED = "a concept that the model uses"
UNUSED = "a concept that it does not use"
RANDOM = "a random set"
Trials = Iterator[tuple[str, dict[str, Any]]]  # the truth, and the arguments of `tcav`


def redrawn(
    probe: Probe, concept: Any, others: Any, inputs: Any, target: int, size: int, seed: int
) -> Trials:
    """For each layer, 40 draws of `size` examples of the concept or of others, and a pool of 100.

    The model runs once on each example, and its activations are replayed.
    """
    rng = np.random.default_rng(seed)
    of_concept = probe.activations(concept)
    of_others = probe.activations(others)
    batches = list(probe.gradients(inputs, lambda output, _: class_logit(output, target, None)))
    for layer, values in of_concept.items():
        gradients = torch.cat([batch[layer] for batch, _ in batches])
        examples, shown = replayable(torch.cat([values, of_others[layer]]), gradients)
        for _ in range(40):
            chosen = rng.permutation(len(values))[:size]
            rest = len(values) + rng.permutation(len(of_others[layer]))
            shared = {"model": Replay(), "layers": "layer", "inputs": {0: shown}, "batch_size": 100}
            for truth, rows in [(USED, chosen), (RANDOM, rest[100 : 100 + size])]:
                sets = {"concepts": {"it": examples[rows]}, "random": examples[rest[:100]]}
                yield truth, shared | sets


def zebra(seed: int) -> Trials:
    """Stripes count for “zebra”, at the third stage of timm's ResNet-18."""
    rng = np.random.default_rng(seed)
    layers = ["resnet.encoder.stages.2"]
    probe = Probe(zebras.resnet(timm=True), layers, preprocess=zebras.standardised)
    sets = zebras.stripes(150, rng), zebras.photographs(300, rng), zebras.animals(16, rng)
    yield from redrawn(probe, *sets, zebras.ZEBRA, 30, seed)


def sentiment(seed: int) -> Trials:
    """Abuse counts for “negative” in sentences of praise, at blocks 3 to 5 of DistilBERT."""
    rng = np.random.default_rng(seed)
    model, tokenizer = sentences.distilbert()
    probe = Probe(model, [f"distilbert.transformer.layer.{k}" for k in (2, 3, 4)], pooled=True)
    sets = [
        tokenizer(sentences.sentences(kind, rng), padding=True, return_tensors="pt")
        for kind in ("abuse", "neutral", "praise")
    ]
    yield from redrawn(probe, sets[0], sets[1], sets[2], 1 - sentences.POSITIVE, 20, seed)


def chapter(name: str) -> Any:
    """The variables of a chapter, after it has run."""
    with contextlib.redirect_stdout(io.StringIO()):
        return importlib.import_module(f"notebooks.{name}")


def line(seed: int) -> Trials:
    """The planted line, for five networks that cheat and their five twins, at four blocks."""
    it = chapter("beyond.02_shortcut")
    rng = np.random.default_rng(seed)
    network: nn.Module
    for kind, truth in [("planted", USED), ("twin", UNUSED)]:
        for network, block, _ in product(it.networks[kind], it.blocks, range(2)):
            some, pool = np.split(rng.permutation(it.split.validation), [100])
            shared = {
                "model": network,
                "layers": block,
                "random": it.clean[pool],
                "batch_size": 200,
            }
            shared["inputs"] = {it.cheat: it.planted[it.marked]}
            yield truth, shared | {"concepts": {"it": it.with_line(it.clean[some])}}
            yield RANDOM, shared | {"concepts": {"it": it.clean[some]}}


def rdrd(seed: int) -> Trials:
    """Pasted clutter lines, for 15 plain networks and 15 cured ones. The placebo is random."""
    it = chapter("measured.03_cure")
    rng = np.random.default_rng(seed)
    for trained, truth in [(it.plain, USED), (it.cured, UNUSED)]:
        for networks, k, _ in product(trained.networks, range(5), range(2)):
            some, pool = draw_apart(it.crops, it.hosts, it.hosts, rng)
            drones = sample(it.clean_drones & (it.fold == k), 200, rng)
            shared = {
                "model": networks[k],
                "layers": "block2",
                "random": it.versions["placebo pasted"][pool],
                "inputs": {"person": it.crops.maps[drones]},
                "groups": {"it": it.crops.group[some], "random": it.crops.group[pool]},
                "output": lead,
                "batch_size": 200,
            }
            yield truth, shared | {"concepts": {"it": it.versions["line pasted"][some]}}
            yield RANDOM, shared | {"concepts": {"it": it.versions["placebo pasted"][some]}}


CASES = {case.__name__: case for case in (zebra, sentiment, line, rdrd)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    rows = []
    for name in options.cases or CASES:
        for number, (truth, arguments) in enumerate(CASES[name](options.seed)):
            for statistic in get_args(Statistic):
                [row] = tcav(**arguments, statistic=statistic, runs=2, seed=number).itertuples()
                rows.append((name, truth, statistic, row.p_value, row.sensitivity > 0, row.shift))
    table = pd.DataFrame(rows, columns=["case", "truth", "statistic", "p", "rises", "shift"])
    is_true = table["truth"] == USED
    table["p"] = table["p"].where(table["rises"] | ~is_true, 1)  # the wrong sign is no finding
    for level in (0.05, 0.01):
        passed = table.assign(passed=table["p"] <= level)
        print(f"\nShare that passes at {level:.0%}")
        print(passed.pivot_table("passed", ["truth", "case"], "statistic").round(3))
    print(table.groupby(["truth", "case"])["shift"].mean().round(2))
