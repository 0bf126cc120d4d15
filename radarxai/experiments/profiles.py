"""How large a run is."""

from dataclasses import dataclass, replace

from radarxai import InputError
from radarxai.doppler.networks import WIDTHS
from radarxai.doppler.simulation.dataset import PEOPLE
from radarxai.rangeangle.detector import Design
from radarxai.training import Recipe

SEEDS = 3

# The defaults below are the `laptop` profile. The other profiles name what they change.
SMALL_DETECTOR = Design(
    width=8,
    depth=1,
    thin=8,
    frames=3,
    step=4,
    flips=(),
    head_start=True,
    windows=1000,
    recipe=Recipe(epochs=10, learning_rate=6e-3, batch_size=4, schedule="triangle", muon=0.015),
)


@dataclass(frozen=True, kw_only=True)
class DopplerProfile:
    seeds: int = SEEDS  # networks trained for each comparison
    people: int = PEOPLE  # in the simulated data
    size: int = 64  # of a Doppler-time map
    widths: tuple[int, ...] = (8, 16, 32, 64, 128)
    single: Recipe = Recipe(epochs=20, learning_rate=3e-3)
    multi: Recipe = Recipe(epochs=50, learning_rate=3e-3)  # an encoder trains in 2 steps of 5
    meta: Recipe = Recipe(epochs=10, learning_rate=1e-3)
    patient: Recipe = Recipe(epochs=60, learning_rate=3e-3, schedule="triangle")  # for Phase (W)
    timeline: Recipe = Recipe(epochs=40, learning_rate=4e-3, schedule="triangle")


@dataclass(frozen=True, kw_only=True)
class DiscoveryProfile:
    frames: int = 532  # to cluster, of each class; each gives four maps
    thin: int = 8  # columns of a map that are averaged
    pretrain_frames: int | None = 2000  # or all
    pretrain_epochs: int = 30
    epochs: int = 8
    tries: int = 2
    seeds: int = 5


@dataclass(frozen=True, kw_only=True)
class ConceptProfile:
    sequences: tuple[int, ...] = (1200, 60, 300, 1800)  # to train, validate, test, and for concepts
    design: Design = SMALL_DETECTOR
    checks: int = 60  # validation frames
    tests: int = 900  # test frames
    survey: int = 4400  # frames on which the basic concepts are measured
    examples: int = 100  # of each concept
    discovery: DiscoveryProfile = DiscoveryProfile()


@dataclass(frozen=True, kw_only=True)
class MeasuredProfile:
    every: int = 1  # keep every crop, or every second one, and so on
    seeds: int = SEEDS  # networks trained for each fold
    recipe: Recipe = Recipe(
        epochs=5, learning_rate=6e-3, batch_size=128, schedule="triangle", muon=0.02
    )


@dataclass(frozen=True, kw_only=True)
class Profile:
    doppler: DopplerProfile = DopplerProfile()
    concepts: ConceptProfile = ConceptProfile()
    measured: MeasuredProfile = MeasuredProfile()


SMOKE = Profile(
    doppler=DopplerProfile(
        seeds=2,
        people=8,
        size=32,
        widths=(4, 4, 8, 8, 8),
        single=replace(DopplerProfile.single, epochs=2),
        multi=replace(DopplerProfile.multi, epochs=3),
        meta=replace(DopplerProfile.meta, epochs=2),
        patient=replace(DopplerProfile.patient, epochs=2),
        timeline=replace(DopplerProfile.timeline, epochs=2),
    ),
    concepts=ConceptProfile(
        sequences=(8, 4, 12, 60),
        design=replace(
            SMALL_DETECTOR, width=2, windows=8, recipe=replace(SMALL_DETECTOR.recipe, epochs=2)
        ),
        checks=4,
        tests=12,
        survey=320,
        examples=10,
        discovery=DiscoveryProfile(
            frames=12, thin=16, pretrain_frames=20, pretrain_epochs=2, epochs=2, seeds=2
        ),
    ),
    measured=MeasuredProfile(every=5, seeds=2, recipe=replace(MeasuredProfile.recipe, epochs=1)),
)
PAPER = Profile(
    doppler=DopplerProfile(
        size=128,
        widths=WIDTHS,
        single=Recipe(epochs=50),
        multi=Recipe(epochs=125),
        meta=Recipe(epochs=10),
        patient=Recipe(epochs=60, learning_rate=1e-3, schedule="triangle"),
    ),
    concepts=ConceptProfile(
        design=Design(),
        checks=1000,
        tests=10_000,
        discovery=DiscoveryProfile(
            thin=1, pretrain_frames=None, pretrain_epochs=20, epochs=100, tries=5
        ),
    ),
)
PROFILES = {
    "smoke": SMOKE,
    "laptop": Profile(),
    "paper": PAPER,
    "paper-once": replace(PAPER, doppler=replace(PAPER.doppler, seeds=1)),  # as the paper trained
}


def get_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"unknown profile {name!r}; choose from {', '.join(PROFILES)}")
    return PROFILES[name]
