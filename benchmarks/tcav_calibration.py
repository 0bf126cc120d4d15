"""How often each test passes a concept, on a toy where we know whether they should.

python benchmarks/tcav_calibration.py
"""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from radarxai.concepts import tcav


@cache
def toy_model() -> nn.Module:
    """Its output rises with the first of 20 features, and with no other."""
    model = nn.Sequential(nn.Identity(), nn.Tanh(), nn.Linear(20, 1))
    model.get_parameter("2.weight").data = torch.eye(1, 20)
    return model


def trial(
    seed: int, *, effect: float = 0, correlated: bool = False, grouped: bool = False, **options: Any
) -> pd.Series:
    """50 concept examples, shifted by `effect` along the gradient, against 100 random ones.

    If `correlated`, groups of five share a shift along the gradient, on both sides alike.
    """
    rng = np.random.default_rng(seed)
    group = np.arange(150) // 5
    x = rng.normal(size=(160, 20))
    shared = rng.normal(size=30)[group]
    shift = 2 * shared if correlated else np.zeros(150)
    shift[:50] += effect
    x[:150, 0] += shift
    options = {"runs": 2, "seed": seed, "permutations": 199, "batch_size": 100} | options
    if grouped:
        options["groups"] = {"concept": group[:50], "random": group[50:]}
    return tcav(toy_model(), ["0"], {"concept": x[:50]}, x[50:150], {1: x[150:]}, **options).iloc[0]


if __name__ == "__main__":
    torch.set_num_threads(1)
    cases: dict[str, dict[str, Any]] = {
        "a random set": {},
        "a random set of correlated groups, not declared": {"correlated": True},
        "the same, declared": {"correlated": True, "grouped": True},
        **{f"a true concept, shifted by {by}": {"effect": by} for by in (0.5, 1, 1.5)},
    }
    for name, case in cases.items():
        shares = {}
        for statistic in ("margin", "shift", "direction"):
            table = pd.DataFrame([trial(seed, statistic=statistic, **case) for seed in range(500)])
            shares[statistic] = (table["p_value"] <= 0.05).mean()
        table = pd.DataFrame([trial(seed, runs=20, permutations=0, **case) for seed in range(500)])
        shares["t-test"] = (table["p_ttest"] <= 0.05).mean()
        print(name, *(f"{test} {share:.1%}" for test, share in shares.items()), sep=", ")
