"""What the chapters on the concept paper share: the sequences, the detector and the concepts."""

import zlib
from functools import cached_property
from pathlib import Path

import pandas as pd

from radarxai import InputError
from radarxai.experiments.pretrained import pretrained
from radarxai.experiments.profiles import get_profile
from radarxai.rangeangle import basic
from radarxai.rangeangle.dataset import measured_data, simulated_data
from radarxai.rangeangle.detector import Design, Detector, train_detector
from radarxai.rangeangle.examples import survey
from radarxai.rangeangle.io.checkpoint import load_record
from radarxai.rangeangle.io.concept_file import MIN_EXAMPLES
from radarxai.rangeangle.io.rod2021 import Download, open_rod2021
from radarxai.rangeangle.sequence import Moment, RadarSequence, spread
from radarxai.rangeangle.splits import WINDOW, Parts
from radarxai.results.page import Stamp
from radarxai.runs.cache import Arrays, cached
from radarxai.runs.workers import run_jobs
from radarxai.settings import Settings
from radarxai.training.devices import checked_device
from radarxai.training.seeding import seeded
from radarxai.training.weights import weights_of, with_weights

ASK_UNSEEN = (
    "a checkpoint does not say which sequences trained it, and scores on those would be too high. "
    "Name the others with --unseen, which in a notebook is the parameter `unseen`. For the "
    "configuration of RECORD's authors they are "
    "2019_04_09_PMS1000,2019_04_30_MLMS001,2019_05_29_MLMS006,2019_09_29_ONRD005"
)


class ConceptStudy:
    """The sequences, the detector and the concept sets of one run.

    Parameters
    ----------
    settings : Settings
        Their `rod2021`, `record_weights` and `concepts` replace the book's own.

    Attributes
    ----------
    sequences : dict of RadarSequence
        By name.
    parts : dict of list of RadarSequence
        "train", "validation", "test" and "concepts". No sequence is in two of them. The first two
        are empty if the settings give both a download and a trained detector.

    Examples
    --------
    >>> study = ConceptStudy(Settings(profile="smoke"))
    >>> study.stamp.data, len(study.parts["train"])
    ('simulated', 8)
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.profile = get_profile(settings.profile).concepts
        self.seed = settings.seed
        self.device = checked_device(settings.device)
        if settings.rod2021 and settings.record_weights and not settings.unseen:
            raise InputError(f"{settings.record_weights}: {ASK_UNSEEN}")
        if settings.rod2021:
            download = open_rod2021(settings.rod2021)
            _check(download)
            self.data = measured_data(
                download, settings.rod2021, settings.concepts, self.seed, settings.unseen
            )
        else:
            self.data = simulated_data(self.profile.sequences, settings.concepts, self.seed)
        self.parts = self.data.parts
        self.sequences = self.data.sequences
        self.stamp = Stamp(self.data.origin, settings.profile, self.seed)

    @property
    def other_data(self) -> str:
        """Why this run cannot test a number of the paper. It is empty if it can."""
        as_published = self.stamp.data.startswith("measured") and "paper" in self.stamp.profile
        return "" if as_published and self.data.protocol else "published for other data"

    @property
    def description(self) -> str:
        """The sizes and the data that this run's networks are trained with."""
        names = zlib.crc32(" ".join(self.sequences).encode())
        return f"{self.stamp}, {self.profile}, {[*map(len, self.parts.values())]}, {names}"

    def shipped(self, network: str) -> Arrays | None:
        """The book's own network of this name, if it fits this run and may be used."""
        return None if self.settings.retrain else pretrained(network, self.description)

    def origin_of(self, network: str) -> str:
        """A sentence that says where this run's "detector" or other network comes from."""
        if network == "detector" and self.settings.record_weights:
            return "This run uses your checkpoint as its detector."
        if self.shipped(network):
            return (
                f"This run loads the {network} that comes with the book, which was trained on "
                "simulated data. To train one yourself, set retrain = True."
            )
        return f"This run trains its own {network}, and keeps it in the cache."

    @cached_property
    def detector(self) -> Detector:
        """RECORD: the reader's checkpoint, the one that comes with the book, or one trained now."""
        if self.settings.record_weights:
            return Detector(load_record(self.settings.record_weights).to(self.device), Design(), {})
        design = self.profile.design
        result = self.shipped("detector")
        if result is None:
            checks = spread(self.parts["validation"], self.profile.checks, skip=WINDOW - 1)
            job = _train.job(self.parts["train"], checks, design, self.seed, self.device)
            [result] = run_jobs([job], self.settings, epochs=design.recipe.epochs, here=True)
        with seeded(0):  # the first weights are drawn at random, and then replaced
            model = with_weights(design.network(), result).to(self.device)
        curves = {name: values for name, values in result.items() if "weight " not in name}
        return Detector(model, design, curves)

    @cached_property
    def test_moments(self) -> list[Moment]:
        """The (sequence, frame) pairs on which the detector is scored."""
        return spread(self.parts["test"], self.profile.tests, skip=WINDOW - 1)

    @cached_property
    def survey(self) -> pd.DataFrame:
        """A row for each object in a sample of the frames that the detector is not trained on."""
        unseen = {name: part for name, part in self.parts.items() if name != "train"}
        return pd.DataFrame(_survey(unseen, self.profile.survey))

    @cached_property
    def objects(self) -> pd.DataFrame:
        """The rows of the `survey` that can be measured: alone, and above the floor."""
        return self.survey[self.survey["alone"]].dropna().reset_index(drop=True)

    @cached_property
    def borders(self) -> pd.DataFrame:
        """The two values that part each basic concept's three levels, among the `objects`."""
        return basic.cuts(self.objects)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """The `objects` that may be examples: those of three in five of the concept part's bursts.

        The other bursts are left for the random examples.
        """
        ours = self.objects.query("part == 'concepts'")
        return ours.loc[[zlib.crc32(name.encode()) % 5 < 3 for name in ours["burst"]]]

    @cached_property
    def concept_sets(self) -> pd.DataFrame:
        """The reader's examples, or else those of the twelve basic concepts."""
        if self.data.examples is not None:  # to `tcav`, "random" is the pool
            return self.data.examples.replace({"concept": {"random": "random set"}})
        sets = self.clear_cases(self.candidates)
        if sets.empty:
            raise InputError(
                f"{self.settings.rod2021}: too little data: no basic concept has {MIN_EXAMPLES} "
                "examples in the concept sequences; add sequences or give --concepts"
            )
        return sets[["sequence", "frame", "range_m", "angle_rad", "concept"]]

    def clear_cases(self, objects: pd.DataFrame) -> pd.DataFrame:
        """The basic concepts' examples among these objects. One with too few is left out."""
        sets = basic.choose_examples(objects, self.borders, self.profile.examples, seed=self.seed)
        enough = sets.groupby("concept")["concept"].transform("size") >= MIN_EXAMPLES
        return sets[enough].reset_index(drop=True)


@cached("download")
def _check(download: Download) -> Arrays:
    download.check()
    return {}


@cached("survey")
def _survey(parts: Parts, frames: int) -> Arrays:
    return {str(name): column.tolist() for name, column in survey(parts, frames).items()}


@cached("detector")
def _train(
    sequences: list[RadarSequence],
    validation: list[Moment],
    design: Design,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Arrays:
    model, curves = train_detector(
        sequences, validation, design, seed=seed, device=device, checkpoint=checkpoint
    )
    return curves | weights_of(model)
