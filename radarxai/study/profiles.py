"""How large a run is."""

from dataclasses import dataclass

from radarxai import InputError
from radarxai.doppler.networks import WIDTHS
from radarxai.doppler.simulator import PEOPLE
from radarxai.training import Recipe


@dataclass(frozen=True)
class Profile:
    name: str
    seeds: int  # networks trained for each comparison
    people: int  # in the simulated data
    size: int  # of a Doppler-time map
    widths: tuple[int, ...]
    single: Recipe
    multi: Recipe  # 2.5 times the epochs, since an encoder takes part in 2 steps of 5
    meta: Recipe


_ALL = [
    Profile("smoke", 2, 8, 32, (4, 4, 8, 8, 8), Recipe(2, 3e-3), Recipe(3, 3e-3), Recipe(2, 1e-3)),
    Profile(
        "laptop",
        3,
        PEOPLE,
        64,
        (8, 16, 32, 64, 128),
        Recipe(20, 3e-3),
        Recipe(50, 3e-3),
        Recipe(10, 1e-3),
    ),
    Profile("paper", 3, PEOPLE, 128, WIDTHS, Recipe(50), Recipe(125), Recipe(10)),
]
PROFILES = {profile.name: profile for profile in _ALL}


def get_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"unknown profile {name!r}; choose from {', '.join(PROFILES)}")
    return PROFILES[name]
