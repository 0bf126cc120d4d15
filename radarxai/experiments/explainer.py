"""What the chapters on TCAV of the detector share: its inputs, its random pool and its controls."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from radarxai import InputError
from radarxai.concepts.arguments import MIN_EXAMPLES
from radarxai.experiments.concepts import ConceptStudy
from radarxai.rangeangle.basic import in_turns, shows
from radarxai.rangeangle.examples import Windows, bursts, logit_at_object
from radarxai.rangeangle.record import LAYERS
from radarxai.rangeangle.sequence import CLASSES
from radarxai.results.statistics import Estimate

LEARNED = 0.85  # the held-out accuracy from which a CAV stands for its concept
LAYER = "up_conv3"  # the one of the decoder's three that a non-linearity follows


class Explainer:
    """Chooses the examples that `tcav` needs to explain a study's detector.

    Examples
    --------
    >>> from radarxai.settings import Settings
    >>> explainer = Explainer(ConceptStudy(Settings(profile="smoke")))
    >>> list(explainer.controls["concept"].unique())
    ['any pedestrian', 'any cyclist', 'any car']
    """

    def __init__(self, study: ConceptStudy) -> None:
        self.study = study
        self.size = study.profile.examples

    @cached_property
    def inputs(self) -> dict[str, pd.DataFrame]:
        """Objects of each class, from the test sequences."""
        test = self._varied(self.study.survey.query("part == 'test'"))
        rows = {label: test[test["label"] == label][: self.size] for label in CLASSES}
        return {label: table for label, table in rows.items() if len(table) >= 2}

    @cached_property
    def controls(self) -> pd.DataFrame:
        """Three sets that must matter, since each is simply a class: "any car" and so on."""
        rows = self._varied(self.study.candidates).groupby("label").head(self.size)
        rows = rows.sort_values("label", key=lambda label: label.map(CLASSES.index), kind="stable")
        return rows.assign(concept="any " + rows["label"], cai=rows["label"])

    def pool(self, sets: pd.DataFrame) -> pd.DataFrame:
        """Objects of any class and level, from bursts of the concept sequences that no set uses.

        First come the bursts that are kept for this, so the pool is the same for any basic sets.
        If those are too few, the others, the validation and last the test sequences supply more.
        """
        free = self.study.objects[~self.study.objects["burst"].isin(bursts(sets))]
        ours = free.query("part == 'concepts'")
        spare = ours.index.isin(self.study.candidates.index)
        pool = self._varied(ours[~spare])
        for more in (ours[spare], free.query("part == 'validation'"), free.query("part == 'test'")):
            if len(pool) < 6 * self.size:
                pool = pd.concat([pool, self._varied(more)])
        return pool[: 6 * self.size]

    def lacks(self, pool: pd.DataFrame, sets: pd.DataFrame) -> dict[str, np.ndarray]:
        """Which objects of the pool lack each basic concept, and each set that stands for a class.

        Those are the controls and the clusters, whose class is in the column `cai`.
        """
        shown = shows(pool, self.study.borders)
        lacking = {name: (shown[name] == 0).to_numpy() for name in shown}
        if "cai" in sets:
            for name, label in sets.groupby("concept")["cai"].first().dropna().items():
                lacking[name] = (pool["label"] != label).to_numpy()
        return lacking

    def arguments(self, sets: pd.DataFrame, *, centred: bool = True) -> dict[str, Any]:
        """All that `tcav` takes for these concept sets, by name.

        If `centred`, every window is rolled so that its object lies in the middle. A set is left
        out if it has too few examples, or the pool has too few without it.
        """
        detector = self.study.detector
        windows = partial(Windows, self.study.sequences, detector.design, centred=centred)
        pool = self.pool(sets)
        lacks = self.lacks(pool, sets)
        scarce = [name for name in lacks if lacks[name].sum() < 2 * MIN_EXAMPLES]
        by_concept = sets[~sets["concept"].isin(scarce)].groupby("concept", sort=False)
        named = {name: rows for name, rows in by_concept if len(rows) >= MIN_EXAMPLES}
        if not named or len(pool) < 2 * MIN_EXAMPLES:
            raise InputError(
                f"{self.study.settings.rod2021 or self.study.settings.concepts}: too little data "
                "for TCAV: outside the concepts' own bursts of frames, too few objects are left as "
                "random examples. Add sequences, or give longer ones"
            )
        inputs = {label: windows(rows) for label, rows in self.inputs.items()}
        return {
            "model": detector.model.without_sigmoid(),
            "layers": list(LAYERS.values()),
            "concepts": {name: windows(rows) for name, rows in named.items()},
            "random": windows(pool),
            "inputs": inputs,
            "groups": {name: bursts(rows) for name, rows in (named | {"random": pool}).items()},
            "lacks": {name: lacks[name] for name in named if name in lacks},
            "output": logit_at_object,
            "extras": {label: examples.cells for label, examples in inputs.items()},
            "statistic": "shift",
            "seed": self.study.seed,
        }

    def _varied(self, rows: pd.DataFrame) -> pd.DataFrame:
        """In a random order, but one from every burst before a second from any."""
        return in_turns(rows.sample(frac=1, random_state=self.study.seed), "burst", "label")


def paper_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table of `tcav`, with the paper's names for its four layers. Others keep theirs."""
    return table.replace({"layer": {path: name for name, path in LAYERS.items()}})


def judged(table: pd.DataFrame) -> pd.DataFrame:
    """The table of `tcav` as the chapters show it, with the paper's names for its layers.

    A CAV that falls short of `LEARNED` gets no score. A score is `significant` only if the shift,
    which the permutation test is about, points the same way.
    """
    learned = table["cav_accuracy"] >= LEARNED
    agree = (table["shift"] > 0) == (table["score"] > 0.5)
    return paper_names(table).assign(
        learned=learned,
        score=table["score"].where(learned),
        significant=table["significant"] & learned & agree,
    )


def failed_controls(table: pd.DataFrame, layer: str = LAYER) -> str:
    """Why a `judged` table can bear on no claim about a layer. It is empty if its controls pass.

    A control passes if it raises its own class's logit significantly.
    """
    own = table[(table["concept"] == "any " + table["target"]) & (table["layer"] == layer)]
    passed = own.loc[own["significant"] & (own["score"] > 0.5), "target"]
    failed = [f"“any {label}”" for label in CLASSES if label not in set(passed)]
    return f"a control failed at {layer}: {', '.join(failed)}" if failed else ""


def mean_shift(rows: pd.DataFrame) -> Estimate:
    """The mean shift of some rows of a `judged` table, among those whose concept is learned.

    The rows share examples, so we take their errors to add up in full. That errs on the wide side.
    """
    rows = rows[rows["learned"]]
    value = rows["shift"].mean(skipna=False)
    margin = 1.96 * rows["shift_error"].mean(skipna=False)
    return Estimate(value, value - margin, value + margin)


def excess(first: Estimate, second: Estimate) -> Estimate:
    """One estimate less another. The interval holds however their errors are related."""
    return Estimate(first.value - second.value, first.low - second.high, first.high - second.low)


def lead(table: pd.DataFrame, owner: Mapping[str, str], layer: str = LAYER) -> Estimate:
    """The `mean_shift` of concepts for their own class, less that for the other classes.

    `owner` maps each concept to its class. Others are left out.
    """
    rows = table[table["concept"].isin(list(owner)) & (table["layer"] == layer)]
    own = rows["concept"].map(owner) == rows["target"]
    return excess(mean_shift(rows[own]), mean_shift(rows[~own]))
