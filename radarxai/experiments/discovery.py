"""What the chapters on BCG-DEC share: the maps to cluster, the autoencoder and the fits."""

import warnings
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import clone
from sklearn.exceptions import ConvergenceWarning

from radarxai import InputError
from radarxai.concepts import BCGDEC, Autoencoder, clustering_entropy, train_autoencoder
from radarxai.concepts.clusters import concept_samples
from radarxai.experiments.concepts import ConceptStudy
from radarxai.rangeangle import CLASSES, basic, views
from radarxai.rangeangle.examples import bursts, each_chirp, example_tables
from radarxai.rangeangle.sequence import RadarSequence, spread
from radarxai.runs.cache import Arrays, cached
from radarxai.runs.workers import run_jobs
from radarxai.training.weights import weights_of, with_weights

View = Literal["maps", "motion", "footprints"]  # each is a function in `rangeangle.views`
CLUSTERS = 12


class Discovery:
    """The inputs of BCG-DEC in one study, and its fits through the cache.

    Parameters
    ----------
    study : ConceptStudy
        The data.
    one_site : bool
        Record the three clustered objects in one place. It takes the book's simulated scenes.

    Examples
    --------
    >>> from radarxai.settings import Settings
    >>> discovery = Discovery(ConceptStudy(Settings(profile="smoke")))
    >>> discovery.pictures(discovery.examples("one recording")).shape
    (144, 1, 128, 8)
    """

    def __init__(self, study: ConceptStudy, *, one_site: bool = False) -> None:
        self.study = study
        self.network = "one-site autoencoder" if one_site else "autoencoder"
        self.sequences = dict(study.sequences)
        if one_site:
            scenes = study.data.scenes
            site = scenes[study.data.protocol[0]].seed
            for name in study.data.protocol:
                self.sequences[name] = replace(scenes[name], site=site).sequence(name)
        self.size = study.profile.discovery
        self.seeds = [study.seed * self.size.seeds + i for i in range(self.size.seeds)]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Frames with one object: from "one recording" a class, from "many", and "unseen" ones."""
        tables = example_tables(self.study.data, self.size.frames, self.study.seed)
        for source, label in product(("one recording", "many"), CLASSES):
            if (count := (tables[source]["label"] == label).sum()) < CLUSTERS:
                raise InputError(
                    f"{self.study.stamp.data}: too little data: clustering ({source}) takes "
                    f"{CLUSTERS} frames with a {label}, and there are {count}; add sequences"
                )
        return tables

    def examples(self, source: str, view: View = "maps") -> pd.DataFrame:
        """The rows to cluster, of "one recording" or "many". Whole maps count once a chirp."""
        return each_chirp(self.tables[source]) if view == "maps" else self.tables[source]

    def pictures(self, examples: pd.DataFrame, view: View = "maps") -> np.ndarray:
        """The examples as the autoencoder sees them: (examples, channels, rows, columns)."""
        if view == "maps":
            return views.maps(examples, self.sequences, self.size.thin)
        used = {name: self.sequences[name] for name in examples["sequence"].unique()}
        places = examples[["sequence", "frame", "range_m", "angle_rad"]].reset_index(drop=True)
        return _pictures(view, places, used)["x"]

    @cached_property
    def nearby_sets(self) -> pd.DataFrame:
        """The basic concepts' clear cases within "one recording", or else the reader's sets."""
        if self.study.data.examples is not None:
            return self.study.concept_sets
        frames = self.tables["one recording"][["sequence", "frame"]].drop_duplicates()
        objects = pd.DataFrame(
            row
            for name, frame in frames.itertuples(index=False)
            for row in basic.measure_frame(self.sequences[name], frame)
        )
        return self.study.clear_cases(objects.assign(burst=bursts(objects)).dropna())

    def guides(self, view: View = "maps", *, placebo: bool = False) -> dict[str, np.ndarray]:
        """The pictures of each basic concept: of the `nearby_sets` for maps, else of the study's.

        A `placebo` has the same pictures, shuffled among the sets.
        """
        sets = self.nearby_sets if view == "maps" else self.study.concept_sets
        pictures = self.pictures(sets, view)
        names = sets["concept"].to_numpy()
        if placebo:
            names = np.random.default_rng(self.study.seed).permutation(names)
        return {name: pictures[names == name] for name in sets["concept"].unique()}

    def autoencoder(self, view: View = "maps") -> tuple[Autoencoder, np.ndarray]:
        """The model and its loss in each epoch.

        For whole maps it learns from all the data's recordings, and otherwise from "many".
        """
        study = self.study
        result = study.shipped(self.network) if view == "maps" else None
        if result is None:
            epochs = self.size.pretrain_epochs
            job = _pretrain.job(self._to_pretrain(view), epochs, study.seed, study.device)
            [result] = run_jobs([job], study.settings, epochs=epochs, here=True)
        model = with_weights(Autoencoder(tuple(result["shape"].tolist())), result)
        return model, result["train loss"]

    def estimators(self, view: View = "maps") -> list[BCGDEC]:
        """An unfitted estimator of this run's size for each seed."""
        autoencoder, _ = self.autoencoder(view)
        return [
            BCGDEC(
                CLUSTERS,
                epochs=self.size.epochs,
                tries=self.size.tries,
                autoencoder=autoencoder,
                seed=seed,
                device=self.study.device,
            )
            for seed in self.seeds
        ]

    def fit(
        self, models: list[BCGDEC], x: np.ndarray, *, concepts: Arrays | None, classes: ArrayLike
    ) -> list[BCGDEC]:
        """`model.fit(x, concepts=concepts, classes=classes)` for each, side by side and cached."""
        jobs = [_fit.job(clone(model), x, concepts, np.asarray(classes, str)) for model in models]
        results = run_jobs(jobs, self.study.settings, epochs=self.size.tries * self.size.epochs)
        return [clone(model).restore(r) for model, r in zip(models, results, strict=True)]

    def unseen_entropy(self, models: list[BCGDEC], view: View = "maps") -> np.ndarray:
        """Each model's Eq. 7 on new recordings. NaN if they lack a class, which flatters it."""
        unseen = self.tables["unseen"]
        if set(unseen["label"]) != set(CLASSES):
            return np.full(len(models), np.nan)
        x = self.pictures(unseen, view)
        return np.array([clustering_entropy(m.predict(x), unseen["label"]) for m in models])

    def _to_pretrain(self, view: View) -> np.ndarray | views.EveryMap:
        if view != "maps":
            return self.pictures(self.tables["many"], view)
        recordings = {s.name: self.sequences.get(s.name, s) for s in self.study.data.recordings}
        if self.size.pretrain_frames is None:
            return views.EveryMap(recordings, self.size.thin)
        moments = spread(list(recordings.values()), self.size.pretrain_frames)
        rows = pd.DataFrame(
            [(s.name, frame) for s, frame in moments], columns=["sequence", "frame"]
        )
        return views.maps(each_chirp(rows), recordings, self.size.thin)


def cluster_sets(
    model: BCGDEC, examples: pd.DataFrame, size: int, among: ArrayLike = True
) -> pd.DataFrame:
    """Up to `size` of the clustered `examples` for each kept cluster, in its mix of classes.

    The column `concept` names the clusters from "cluster 1" on, and `cai` gives their classes.
    `among` marks the examples that may be chosen.
    """
    clusters = np.where(among, model.labels_, -1)
    kept = np.intersect1d(model.kept_, clusters)
    samples = concept_samples(clusters, examples["label"].to_numpy(), kept, size)
    cai: Any = model.cai_
    sets = [
        examples.iloc[rows].assign(concept=f"cluster {cluster + 1}", cai=cai[cluster])
        for cluster, rows in samples.items()
    ]
    return pd.concat(sets, ignore_index=True)


@cached("pictures")
def _pictures(view: View, places: pd.DataFrame, sequences: dict[str, RadarSequence]) -> Arrays:
    draw = views.motion if view == "motion" else views.footprints
    return {"x": draw(places, sequences)}


@cached("autoencoder")
def _pretrain(x: Any, epochs: int, seed: int, device: str, checkpoint: Path) -> Arrays:
    model, curves = train_autoencoder(
        x, epochs=epochs, seed=seed, device=device, checkpoint=checkpoint
    )
    return curves | weights_of(model) | {"shape": np.array(model.shape)}


@cached("clustering")
def _fit(
    model: BCGDEC, x: np.ndarray, concepts: Arrays | None, classes: np.ndarray, checkpoint: Path
) -> Arrays:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # see `passed_`
        model.fit(x, concepts=concepts, classes=classes, checkpoint=checkpoint)
    return model.fitted_arrays()
