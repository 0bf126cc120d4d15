"""The concept paper's experiments as cached steps, for any notebook to ask for in any order."""

import zlib
from functools import cached_property
from pathlib import Path

import pandas as pd

from radarxai import InputError
from radarxai.rangeangle import basic
from radarxai.rangeangle.io.concept_file import MIN_EXAMPLES
from radarxai.rangeangle.scoring import in_view
from radarxai.rangeangle.sequence import Moment, spread
from radarxai.rangeangle.splits import WINDOW
from radarxai.study import cache
from radarxai.study.concept_data import data_on_disk, simulated_data
from radarxai.study.detector_runs import Detector, given_detector, trained_detector
from radarxai.study.options import checked_device, checked_path, checked_seed
from radarxai.study.profiles import get_profile
from radarxai.study.results import Stamp

UNSEEN = ("validation", "test", "concepts")
BURST = 60  # frames: two seconds


class ConceptStudy:
    """The sequences, the detector and the concept sets of one profile, data set and seed."""

    def __init__(
        self,
        profile: str = "laptop",
        rod2021: str | Path | None = None,
        record_weights: str | Path | None = None,
        concepts: str | Path | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.profile = get_profile(profile).concepts
        self.seed, self.device = checked_seed(seed), checked_device(device)
        weights = checked_path(record_weights, "the weights")
        self._given = given_detector(weights, self.device) if weights else None
        self._folder = checked_path(rod2021, "the ROD2021 folder")
        own = checked_path(concepts, "the concept file")
        self.data = (
            data_on_disk(self._folder, own, seed)
            if self._folder
            else simulated_data(self.profile.sequences, own, seed)
        )
        self.parts, self.sequences = self.data.parts, self.data.sequences
        self.stamp = Stamp(self.data.origin, profile, seed)

    def showcase(self, label: str, range_m: float = 9) -> pd.Series:
        """A row of the `survey` to draw: near `range_m`, alone, and of its class's usual size."""
        rows = self.survey[self.survey["label"] == label]
        if rows.empty:
            raise InputError(f"{self._folder}: too little data: no sampled frame shows a {label}")
        off = (rows["range_m"] - range_m).abs() + 3 * rows["angle_rad"].abs() + 9 * ~rows["alone"]
        off += 3 * (rows["part"] != "concepts")  # where more frames show a single object
        near = rows.loc[off.nsmallest(15).index]
        return near.sort_values("size").iloc[(len(near) - 1) // 2]

    @cached_property
    def detector(self) -> Detector:
        return self._given or trained_detector(
            self.data,
            self.profile.design,
            checks=self.profile.checks,
            seed=self.seed,
            device=self.device,
        )

    @cached_property
    def test_moments(self) -> list[Moment]:
        return spread(self.parts["test"], self.profile.tests, skip=WINDOW - 1)

    def detections(self) -> pd.DataFrame:
        """What the detector finds at the `test_moments`."""
        return self.detector.detections(self.test_moments, self.data.content)

    @cached_property
    def survey(self) -> pd.DataFrame:
        """The basic concepts' measures for objects of the sequences that are not trained on.

        Besides the label's columns: part, alone (no other object is near) and burst (a name for
        two seconds of the sequence). The measures are NaN where nothing stands out of the floor.
        """

        def compute() -> pd.DataFrame:
            part = {s: name for name in UNSEEN for s in self.parts[name]}
            rows = [
                row | {"part": part[s], "burst": burst(s.name, frame)}
                for s, frame in spread(list(part), self.profile.survey, skip=WINDOW - 1)
                for row in basic.measure_frame(s, frame)
            ]
            return in_view(pd.DataFrame(rows))

        source = cache.source_key("rangeangle/basic.py", "study/concepts.py")
        key = cache.key("survey", source, self.data.key(*UNSEEN), self.profile.survey)
        return cache.table(key, compute)

    @cached_property
    def objects(self) -> pd.DataFrame:
        """The rows of the `survey` that can be measured: alone, and above the floor."""
        return self.survey[self.survey["alone"]].dropna().reset_index(drop=True)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """The `objects` that may serve as examples: those of three in five of the concept part's
        bursts. The other bursts are left for random examples, which must be strangers to them."""
        ours = self.objects.query("part == 'concepts'")
        return ours.loc[[zlib.crc32(name.encode()) % 5 < 3 for name in ours["burst"]]]

    @cached_property
    def concept_sets(self) -> pd.DataFrame:
        """The reader's examples, or else those of the twelve basic concepts."""
        if self.data.examples is not None:  # to `tcav`, "random" is the pool
            return self.data.examples.replace({"concept": {"random": "random set"}})
        borders = basic.cuts(self.objects)
        sets = basic.choose_examples(
            self.candidates, borders, self.profile.examples, seed=self.seed
        )
        for name in (name for names in basic.SUB_CONCEPTS.values() for name in names):
            if (count := (sets["concept"] == name).sum()) < MIN_EXAMPLES:
                raise InputError(
                    f"{self._folder}: too little data: its concept sequences give {count} of the "
                    f"{MIN_EXAMPLES} examples that {name!r} takes; add sequences or give --concepts"
                )
        return sets


def burst(sequence: str, frame: int) -> str:
    return f"{sequence}/{frame // BURST}"
