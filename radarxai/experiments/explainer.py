"""What the chapters on TCAV of the detector share: its inputs, its random pool and its controls."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import pandas as pd

from radarxai.concepts import tcav
from radarxai.concepts.experiment import MIN_EXAMPLES
from radarxai.experiments.concepts import ConceptStudy
from radarxai.rangeangle.basic import in_turns
from radarxai.rangeangle.examples import Windows, bursts, logit_at_object
from radarxai.rangeangle.record import LAYERS
from radarxai.rangeangle.sequence import CLASSES

PARTS = 5  # of each concept set, for an interval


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
        return rows.assign(concept="any " + rows["label"])

    def pool(self, sets: pd.DataFrame) -> pd.DataFrame:
        """Objects of any class and level, from bursts of the concept sequences that no set uses.

        If the sets leave too few, the validation sequences supply the rest.
        """
        free = self.study.objects[~self.study.objects["burst"].isin(bursts(sets))]
        pool = self._varied(free.query("part == 'concepts'"))
        if len(pool) < self.size:
            pool = pd.concat([pool, self._varied(free.query("part == 'validation'"))])
        return pool[: 4 * self.size]

    def arguments(self, sets: pd.DataFrame, *, centred: bool = False) -> dict[str, Any]:
        """All that `tcav` takes for these concept sets, by name. Too small a set is left out.

        If `centred`, every window is rolled so that its object lies in the middle.
        """
        detector = self.study.detector
        windows = partial(Windows, self.study.sequences, detector.design, centred=centred)
        pool = self.pool(sets)
        by_concept = sets.groupby("concept", sort=False)
        named = {name: rows for name, rows in by_concept if len(rows) >= MIN_EXAMPLES}
        inputs = {label: windows(rows) for label, rows in self.inputs.items()}
        return {
            "model": detector.model.without_sigmoid(),
            "layers": list(LAYERS.values()),
            "concepts": {name: windows(rows) for name, rows in named.items()},
            "random": windows(pool),
            "inputs": inputs,
            "groups": {name: bursts(rows) for name, rows in (named | {"random": pool}).items()},
            "output": logit_at_object,
            "extras": {label: examples.cells for label, examples in inputs.items()},
            "seed": self.study.seed,
        }

    def replicates(self, sets: pd.DataFrame) -> pd.DataFrame:
        """`tcav` on each of five parts of every set that share no burst, with a column `part`.

        Runs share their concept's examples, so their spread is no measure of chance. These do not.
        """
        by_concept = sets.assign(burst=bursts(sets)).groupby("concept")["burst"]
        part = by_concept.transform(lambda burst: pd.factorize(burst)[0] % PARTS)
        split = sets.assign(concept=sets["concept"] + "/" + part.astype(str))
        if split["concept"].value_counts().max() < MIN_EXAMPLES:
            return pd.DataFrame(columns=["concept", "target", "layer", "score", "p_ttest", "part"])
        table = paper_names(tcav(**self.arguments(split), runs=5, permutations=0))
        names = table["concept"].str.rpartition("/")
        return table.assign(concept=names[0], part=names[2].astype(int))

    def _varied(self, rows: pd.DataFrame) -> pd.DataFrame:
        """In a random order, but one from every burst before a second from any."""
        return in_turns(rows.sample(frac=1, random_state=self.study.seed), "burst", "label")


def paper_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table of `tcav`, with the paper's names for its four layers. Others keep theirs."""
    return table.replace({"layer": {path: name for name, path in LAYERS.items()}})


def lead(table: pd.DataFrame, owner: Mapping[str, str]) -> pd.Series:
    """For each `part` of replicates: the mean score of targets' own concepts, less the others'.

    `owner` maps each concept to its class.
    """
    table = table[table["concept"].isin(list(owner))]
    own = table["concept"].map(owner) == table["target"]
    mine = table[own].groupby("part")["score"].mean()
    others = table[~own].groupby("part")["score"].mean()
    return (mine - others).dropna()
