"""TCAV on the detector, as a cached step."""

import warnings
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from radarxai.concepts.experiment import MIN_EXAMPLES
from radarxai.concepts.tcav import tcav
from radarxai.rangeangle.basic import in_turns
from radarxai.rangeangle.record import LAYERS
from radarxai.rangeangle.sensor import SIZE, to_bin
from radarxai.rangeangle.sequence import CLASSES
from radarxai.study import cache
from radarxai.study.concepts import UNSEEN, ConceptStudy, burst
from radarxai.study.digest import digest

PARTS = 5  # of each concept set, for an interval


class Windows:
    """A Dataset: for each row of a table, the detector's window that ends at that frame.

    If `centred`, the window is rolled round so that the row's object lies in the middle.
    `cells` says where the objects are: (windows, 2).
    """

    def __init__(self, study: ConceptStudy, rows: pd.DataFrame, *, centred: bool = False) -> None:
        self.design = study.detector.design
        self.moments = [(study.sequences[row.sequence], row.frame) for row in rows.itertuples()]
        cells = np.transpose(to_bin(rows["range_m"], rows["angle_rad"]))
        self.shifts = (SIZE // 2 - cells) * centred
        self.cells = cells + self.shifts

    def __len__(self) -> int:
        return len(self.moments)

    def __getitem__(self, i: int) -> Tensor:
        window, shift = self.design.window(*self.moments[i]), self.shifts[i].tolist()
        return window.roll(shift, dims=(-2, -1)) if any(shift) else window


def logit_at_object(logits: Tensor, label: str, cells: np.ndarray) -> Tensor:
    """The number that stands for "this is a car": the class's logit in the object's cell."""
    return logits[range(len(cells)), CLASSES.index(label), cells[:, 0], cells[:, 1]]


class Explainer:
    """The detector, the inputs of each class and the random pool of one study."""

    def __init__(self, study: ConceptStudy) -> None:
        self.study = study

    @cached_property
    def inputs(self) -> dict[str, pd.DataFrame]:
        """Objects of each class, from the test sequences."""
        test = self._varied(self.study.survey.query("part == 'test'"))
        rows = {
            label: test[test["label"] == label][: self.study.profile.examples] for label in CLASSES
        }
        return {label: table for label, table in rows.items() if len(table) >= 2}

    @cached_property
    def controls(self) -> pd.DataFrame:
        """Three sets that must matter, since each is simply a class: "any car" and so on."""
        rows = (
            self._varied(self.study.candidates).groupby("label").head(self.study.profile.examples)
        )
        rows = rows.sort_values("label", key=lambda label: label.map(CLASSES.index), kind="stable")
        return rows.assign(concept="any " + rows["label"])

    def pool(self, sets: pd.DataFrame) -> pd.DataFrame:
        """Objects of any class and level, from bursts of the concept sequences that no set uses.

        If the sets leave too few, the validation sequences supply the rest.
        """
        survey = self.study.objects[~self.study.objects["burst"].isin(_bursts(sets))]
        parts = [self._varied(survey[survey["part"] == p]) for p in ("concepts", "validation")]
        enough = len(parts[0]) >= self.study.profile.examples
        return (parts[0] if enough else pd.concat(parts))[: 4 * self.study.profile.examples]

    def arguments(self, sets: pd.DataFrame, *, centred: bool = False) -> dict[str, Any]:
        """All that `tcav` takes, for these concept sets. Sets that are too small are left out."""
        windows, pool = partial(Windows, self.study, centred=centred), self.pool(sets)
        named = {
            n: rows for n, rows in sets.groupby("concept", sort=False) if len(rows) >= MIN_EXAMPLES
        }
        inputs = {label: windows(rows) for label, rows in self.inputs.items()}
        return {
            "model": self.study.detector.model.without_sigmoid(),
            "layers": list(LAYERS.values()),
            "concepts": {name: windows(rows) for name, rows in named.items()},
            "random": windows(pool),
            "inputs": inputs,
            "groups": {name: _bursts(rows) for name, rows in (named | {"random": pool}).items()},
            "output": logit_at_object,
            "extras": {label: examples.cells for label, examples in inputs.items()},
            "seed": self.study.seed,
        }

    def scores(self, sets: pd.DataFrame, *, centred: bool = False, **options: Any) -> pd.DataFrame:
        """The table of `tcav`, with the paper's names for the layers."""

        def compute() -> pd.DataFrame:
            with warnings.catch_warnings():  # the table shows which concepts have no test
                warnings.filterwarnings("ignore", "there is no test")
                table = tcav(**self.arguments(sets, centred=centred) | options)
            names = {path: name for name, path in LAYERS.items()}
            return table.assign(layer=table["layer"].replace(names))

        study, source = self.study, cache.source_key("study/tcav_runs.py")
        examples = sets[["sequence", "frame", "range_m", "angle_rad", "concept"]].to_csv(
            index=False
        )
        data = study.data.key(*UNSEEN)
        settings = study.profile.survey, study.profile.examples, study.seed, centred
        parts = [source, study.detector.key, data, examples, settings, digest(options)]
        key = cache.key("tcav", *parts)
        return cache.table(key, compute)

    def replicates(self, sets: pd.DataFrame) -> pd.DataFrame:
        """Scores again, from each of five parts of every set that share no burst. Column: `part`.

        Runs share their concept's examples, so their spread is no measure of chance. These do not.
        """
        sets = sets.assign(burst=_bursts(sets))
        part = sets.groupby("concept")["burst"].transform(lambda b: pd.factorize(b)[0] % PARTS)
        split = sets.assign(concept=sets["concept"] + "/" + part.astype(str))
        if split["concept"].value_counts().max() < MIN_EXAMPLES:
            return pd.DataFrame(columns=["concept", "target", "layer", "score", "p_ttest", "part"])
        table = self.scores(split, runs=5, permutations=0)
        names = table["concept"].str.rpartition("/")
        return table.assign(concept=names[0], part=names[2].astype(int))

    def _varied(self, rows: pd.DataFrame) -> pd.DataFrame:
        """In a random order, but one from every burst before a second from any."""
        return in_turns(rows.sample(frac=1, random_state=self.study.seed), "burst", "label")


def lead(table: pd.DataFrame, owner: Mapping[str, str]) -> pd.Series:
    """For each `part` of replicates: the mean score of targets' own concepts, less the others'."""
    table = table[table["concept"].isin(list(owner))]
    own = table["concept"].map(owner) == table["target"]
    mine, others = (table[rows].groupby("part")["score"].mean() for rows in (own, ~own))
    return (mine - others).dropna()


def _bursts(rows: pd.DataFrame) -> list[str]:
    return [burst(row.sequence, row.frame) for row in rows.itertuples()]
