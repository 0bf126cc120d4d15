"""BCG-DEC on the range-angle maps, as cached steps."""

import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from radarxai import InputError
from radarxai.concepts.autoencoder import Autoencoder, train_autoencoder
from radarxai.concepts.bcgdec import BCGDEC
from radarxai.concepts.clusters import (
    category_association,
    class_counts,
    clustering_entropy,
    concept_samples,
)
from radarxai.rangeangle import views
from radarxai.rangeangle.sequence import CLASSES, spread
from radarxai.study import cache
from radarxai.study.concepts import ConceptStudy
from radarxai.study.discovery_data import each_chirp, example_tables
from radarxai.study.jobs import Job, run_cached, side_by_side
from radarxai.study.weights import weights_of, with_weights

View = Literal["maps", "no objects", "patches", "motion"]
CLUSTERS = 12
METHODS = ("AE + k-means", "DEC", "BCG-DEC")


@dataclass(frozen=True)
class Setup:
    """What is clustered, and how. The defaults are the paper's."""

    source: Literal["one recording", "many"] = "one recording"
    view: View = "maps"
    method: str = "BCG-DEC"


@dataclass(frozen=True)
class Clustering:
    """The best try of one seed."""

    examples: pd.DataFrame  # the clustered maps
    z: np.ndarray  # (epochs + 1, maps, 10)
    labels: np.ndarray  # (epochs + 1, maps)
    confidence: np.ndarray  # (epochs + 1,)
    entropies: np.ndarray  # of every try
    passed: np.ndarray  # whether one was below the threshold
    kept: np.ndarray  # the clusters that are not small
    unseen: np.ndarray  # the clusters of the "unseen" examples
    unseen_classes: np.ndarray

    @property
    def entropy(self) -> float:
        return clustering_entropy(self.labels[-1], self.examples["label"])

    @property
    def unseen_entropy(self) -> float:
        """NaN if a class is missing there, since fewer classes would flatter it."""
        whole = set(self.unseen_classes) == set(CLASSES)
        return clustering_entropy(self.unseen, self.unseen_classes) if whole else np.nan

    @property
    def counts(self) -> pd.DataFrame:
        """Maps of each class in each of the twelve clusters, at the end."""
        counts = class_counts(self.labels[-1], self.examples["label"])
        return counts.reindex(range(CLUSTERS), columns=list(CLASSES), fill_value=0)

    @property
    def cai(self) -> dict[str, str]:
        """By the names that `concept_sets` gives."""
        found = category_association(self.labels[-1], self.examples["label"])
        return {f"cluster {cluster + 1}": label for cluster, label in found.items()}

    def concept_sets(self, size: int, among: pd.Series | None = None) -> pd.DataFrame:
        """A sample of each kept cluster, or of its members `among` some, as "cluster 1" onwards."""
        clusters = self.labels[-1] if among is None else np.where(among, self.labels[-1], -1)
        present = np.intersect1d(self.kept, clusters)
        samples = concept_samples(clusters, self.examples["label"].to_numpy(), present, size)
        sets = [
            self.examples.iloc[at].assign(concept=f"cluster {c + 1}") for c, at in samples.items()
        ]
        return pd.concat(sets, ignore_index=True)


class Discovery:
    """The autoencoders and clusterings of one study."""

    def __init__(self, study: ConceptStudy) -> None:
        self.study, self.size = study, study.profile.discovery
        self.seeds = [study.seed * self.size.seeds + i for i in range(self.size.seeds)]

    def examples(self, source: str, view: View = "maps") -> pd.DataFrame:
        """Rows of "one recording", "many" or "unseen". Whole maps count once for each chirp."""
        table = self.tables[source]
        return each_chirp(table) if view in ("maps", "no objects") and source != "unseen" else table

    def pictures(self, examples: pd.DataFrame, view: View = "maps") -> np.ndarray:
        if view in ("patches", "motion"):
            return getattr(views, view)(examples, self.study.sequences)
        return views.maps(examples, self.study.sequences, self.size.thin)

    def autoencoder(self, view: View = "maps") -> tuple[Autoencoder, np.ndarray]:
        """The model and its loss in each epoch. For whole maps, it learns from every sequence."""
        view = "maps" if view == "no objects" else view

        def job(checkpoint: Path) -> cache.Arrays:
            model, curves = train_autoencoder(
                self._to_pretrain(view),
                epochs=self.size.pretrain_epochs,
                seed=self.study.seed,
                device=self.study.device,
                checkpoint=checkpoint,
            )
            return curves | weights_of(model) | {"shape": np.array(model.shape)}

        [result] = run_cached(
            [self._key("autoencoder", view)],
            lambda: [job],
            epochs=self.size.pretrain_epochs,
            label="training the autoencoder",
            parallel=None,
        )
        model = with_weights(Autoencoder(tuple(result["shape"].tolist())), result)
        return model, result["train loss"]

    def cluster(self, *setups: Setup, seeds: int | None = None) -> list[list[Clustering]]:
        """For each setup, a clustering for each of the first so many seeds."""
        runs = [(setup, seed) for setup in setups for seed in self.seeds[:seeds]]

        def prepare() -> list[Job]:
            given = {(s.source, s.view): s for s in setups}
            inputs = {data: self._inputs(setup) for data, setup in given.items()}
            return [
                partial(
                    _cluster,
                    self._model(setup, seed),
                    setup.method,
                    **inputs[setup.source, setup.view],
                )
                for setup, seed in runs
            ]

        sets = self.study.concept_sets.to_csv()
        results = run_cached(
            [self._key("clustering", run, sets) for run in runs],
            prepare,
            epochs=self.size.tries * self.size.epochs,
            label="clustering",
            parallel=side_by_side(self.study.device, self.study.stamp.profile),
        )
        found: dict[Setup, list[Clustering]] = {setup: [] for setup in setups}
        for (setup, _), result in zip(runs, results, strict=True):
            examples, classes = (
                self.examples(setup.source, setup.view),
                self.tables["unseen"]["label"],
            )
            found[setup].append(Clustering(examples, unseen_classes=classes.to_numpy(), **result))
        return list(found.values())

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = example_tables(self.study.data, self.size.frames, self.study.seed)
        for source, label in product(("one recording", "many"), CLASSES):
            if (count := (tables[source]["label"] == label).sum()) < CLUSTERS:
                raise InputError(
                    f"{self.study.stamp.data}: too little data: clustering ({source}) takes "
                    f"{CLUSTERS} frames with a {label}, and there are {count}; add sequences"
                )
        return tables

    def _to_pretrain(self, view: View) -> np.ndarray | views.EveryMap:
        if view != "maps":
            return self.pictures(self.examples("many", view), view)
        if self.size.pretrain_frames is None:
            return views.EveryMap(self.study.sequences, self.size.thin)
        moments = spread(list(self.study.sequences.values()), self.size.pretrain_frames)
        rows = [(sequence.name, frame) for sequence, frame in moments]
        return self.pictures(each_chirp(pd.DataFrame(rows, columns=["sequence", "frame"])))

    def _model(self, setup: Setup, seed: int) -> BCGDEC:
        return BCGDEC(
            CLUSTERS,
            epochs=0 if setup.method == "AE + k-means" else self.size.epochs,
            tries=self.size.tries,
            autoencoder=self.autoencoder(setup.view)[0],
            seed=seed,
            device=self.study.device,
        )

    def _inputs(self, setup: Setup) -> dict[str, Any]:
        examples = self.examples(setup.source, setup.view)
        x = self.pictures(examples, setup.view)
        sets = self.study.concept_sets.groupby("concept")
        return {
            "x": views.without_objects(x, examples, self.study.sequences)
            if setup.view == "no objects"
            else x,
            "classes": examples["label"].to_numpy(str),
            "concepts": {name: self.pictures(rows, setup.view) for name, rows in sets},
            "unseen": self.pictures(self.examples("unseen"), setup.view),
        }

    def _key(self, kind: str, *settings: Any) -> str:
        study, source = self.study, cache.source_key("study/discovery.py")
        data = study.data.key(*study.parts)
        return cache.key(kind, source, data, self.size, study.seed, study.device, settings)


def _cluster(
    model: BCGDEC,
    method: str,
    *,
    x: np.ndarray,
    classes: np.ndarray,
    concepts: dict[str, np.ndarray],
    unseen: np.ndarray,
    checkpoint: Path,
) -> cache.Arrays:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the page says it
        guides = concepts if method == "BCG-DEC" else None
        model.fit(x, concepts=guides, classes=classes, checkpoint=checkpoint)
    return model.history_._asdict() | {
        "entropies": np.array(model.entropies_),
        "passed": np.array(model.passed_),
        "kept": model.kept_,
        "unseen": model.predict(unseen) if len(unseen) else np.zeros(0, int),
    }
