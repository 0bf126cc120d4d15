"""How large a run is."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from radarxai import InputError
from radarxai.doppler.networks import WIDTHS
from radarxai.doppler.simulation.scenes import PEOPLE
from radarxai.rangeangle.detector import Design
from radarxai.training import Recipe

SEEDS = 3


@dataclass(frozen=True)
class DopplerProfile:
    seeds: int  # networks trained for each comparison
    people: int  # in the simulated data
    size: int  # of a Doppler-time map
    widths: tuple[int, ...]
    single: Recipe
    multi: Recipe  # 2.5 times the epochs, since an encoder takes part in 2 steps of 5
    meta: Recipe
    timeline: Recipe  # for our own network


@dataclass(frozen=True)
class DiscoveryProfile:
    frames: int  # to cluster, of each class; each gives four maps
    thin: int  # columns of a map that are averaged
    pretrain_frames: int | None  # or all
    pretrain_epochs: int
    epochs: int
    tries: int
    seeds: int


@dataclass(frozen=True)
class ConceptProfile:
    sequences: tuple[int, int, int, int]  # simulated: to train, validate, test, and for concepts
    design: Design
    checks: int  # validation frames
    tests: int  # test frames
    survey: int  # frames on which the basic concepts are measured
    examples: int  # of each concept
    discovery: DiscoveryProfile


@dataclass(frozen=True)
class MeasuredProfile:
    every: int = 1  # keep every crop, or every second one, and so on
    seeds: int = SEEDS  # networks trained for each fold
    recipe: Recipe = Recipe(  # noqa: RUF009, it is frozen
        epochs=5, learning_rate=6e-3, batch_size=128, schedule="triangle", muon=0.02
    )


class Profile(NamedTuple):
    doppler: DopplerProfile
    concepts: ConceptProfile
    measured: MeasuredProfile = MeasuredProfile()


def _small_detector(width: int, windows: int, epochs: int) -> Design:
    recipe = Recipe(epochs, 6e-3, 4, schedule="triangle", muon=0.015)
    shrunk = {"width": width, "depth": 1, "thin": 8, "frames": 3, "step": 4}
    return Design(**shrunk, flips=(), head_start=True, windows=windows, recipe=recipe)


def _timeline(epochs: int) -> Recipe:
    return Recipe(epochs, 4e-3, schedule="triangle")


PROFILES = {
    "smoke": Profile(
        DopplerProfile(
            2,
            8,
            32,
            (4, 4, 8, 8, 8),
            Recipe(2, 3e-3),
            Recipe(3, 3e-3),
            Recipe(2, 1e-3),
            _timeline(2),
        ),
        ConceptProfile(
            (8, 4, 12, 60),
            _small_detector(2, 8, 2),
            4,
            12,
            320,
            10,
            DiscoveryProfile(12, 16, 20, 2, 2, 2, 2),
        ),
        MeasuredProfile(every=5, seeds=2, recipe=replace(MeasuredProfile.recipe, epochs=1)),
    ),
    "laptop": Profile(
        DopplerProfile(
            SEEDS,
            PEOPLE,
            64,
            (8, 16, 32, 64, 128),
            Recipe(20, 3e-3),
            Recipe(50, 3e-3),
            Recipe(10, 1e-3),
            _timeline(40),
        ),
        ConceptProfile(
            (1200, 60, 300, 600),
            _small_detector(8, 1000, 10),
            60,
            900,
            4000,
            100,
            DiscoveryProfile(532, 8, 2000, 10, 8, 2, 5),
        ),
    ),
    "paper": Profile(
        DopplerProfile(
            SEEDS, PEOPLE, 128, WIDTHS, Recipe(50), Recipe(125), Recipe(10), _timeline(40)
        ),
        ConceptProfile(
            (1200, 60, 300, 600),
            Design(),
            1000,
            10_000,
            4000,
            100,
            DiscoveryProfile(532, 1, None, 20, 100, 5, 5),
        ),
    ),
}
# The Doppler paper trained each network once. That takes a third of the time.
PROFILES["paper-once"] = Profile(
    replace(PROFILES["paper"].doppler, seeds=1), PROFILES["paper"].concepts
)


def get_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"unknown profile {name!r}; choose from {', '.join(PROFILES)}")
    return PROFILES[name]
