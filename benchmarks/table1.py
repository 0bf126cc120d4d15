"""Time Table 1's thirty trainings at `laptop`, beside a plain loop over the same networks.

python benchmarks/table1.py
"""

import os
import tempfile
import time

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from radarxai.doppler.formats import FORMATS, representations, stack
from radarxai.doppler.networks import SingleDomain
from radarxai.experiments.doppler import DopplerStudy
from radarxai.experiments.doppler_tables import TABLE_1_FORMATS
from radarxai.settings import Settings


def plain(study: DopplerStudy) -> float:
    """One network after another, on all of torch's threads and with its defaults."""
    split = study.split()
    size = study.profile
    recipe = study.profile.single
    parts = {part: representations(maps) for part, maps in study.parts().items()}
    y_train, y_validation, y_test = (torch.tensor(study.recordings.target[i]) for i in split)
    accuracies = []
    for channels in (FORMATS[name] for name in TABLE_1_FORMATS):
        x = {part: torch.tensor(stack(parts[part], channels)) for part in parts}
        for seed in study.seeds:
            torch.manual_seed(seed)
            model = SingleDomain(len(channels), 6, size=size.size, widths=size.widths)
            adam = torch.optim.Adam(model.parameters(), recipe.learning_rate)
            plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(adam, "min", 0.5, 4)
            for _ in range(recipe.epochs):
                model.train()
                for batch in torch.randperm(len(y_train)).split(recipe.batch_size):
                    adam.zero_grad()
                    cross_entropy(model(x["train"][batch]), y_train[batch]).backward()
                    adam.step()
                with torch.no_grad():
                    scores = torch.cat([model.eval()(b) for b in x["validation"].split(64)])
                    plateau.step(cross_entropy(scores, y_validation))
            accuracies.append((model(x["clean"]).argmax(1) == y_test).float().mean().item())
    return float(np.mean(accuracies))


def ours(study: DopplerStudy) -> float:
    """With the workers' start, the checkpoints and the cache."""
    return float(
        np.mean(
            [run.correct() for run in study.on(study.recordings).single(TABLE_1_FORMATS).values()]
        )
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["RADARXAI_CACHE"]:
        laptop = DopplerStudy(Settings(device="cpu"))
        seconds = {}
        for way in (plain, ours):
            start = time.perf_counter()
            accuracy = way(laptop)
            seconds[way] = time.perf_counter() - start
            speed = f"{seconds[plain] / seconds[way]:.2f} times as fast"
            print(f"{way.__name__}: {seconds[way]:.0f} s, {speed}; mean accuracy {accuracy:.3f}")
