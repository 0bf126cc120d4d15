"""A simulated Glasgow data set: who does what, in which room, and how often."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from radarxai.doppler.io.dat import write_dat
from radarxai.doppler.io.glasgow import SIMULATED_MARK
from radarxai.doppler.radar import Radar
from radarxai.doppler.recordings import ACTIVITIES, HUMAN_BAND_HZ, Recordings
from radarxai.doppler.simulation.activities import Person, random_person
from radarxai.doppler.simulation.scenes import Scene, simulate_scene
from radarxai.progress import progress

PEOPLE = 104  # three repetitions each make the largest class
CLASS_SIZES = (312, 312, 311, 309, 311, 197)  # of the download, in the order of ACTIVITIES


@dataclass(frozen=True)
class Take:
    """One planned recording of the simulated data set."""

    activity: str
    number: int  # of the person
    repetition: int
    person: Person
    seed: int

    @property
    def name(self) -> str:
        code = ACTIVITIES.index(self.activity) + 1
        return f"{code}P{self.number:02d}A{code:02d}R{self.repetition:02d}.dat"

    def scene(self) -> Scene:
        seed = [self.seed, self.number, ACTIVITIES.index(self.activity), self.repetition]
        return simulate_scene(
            self.activity, self.person, room=7 * self.seed + self.number % 7, seed=seed
        )


def plan(people: int = PEOPLE, *, seed: int = 0) -> list[Take]:
    """Who does what, in the real class proportions. As in Glasgow, the elderly do not fall."""
    sizes = [round(size * people / PEOPLE) for size in CLASS_SIZES]
    cast = [
        random_person(np.random.default_rng([seed, i]), elderly=3 * i >= sizes[-1])
        for i in range(people)
    ]
    return [
        Take(activity, i // 3 + 1, i % 3 + 1, cast[i // 3], seed)
        for activity, size in zip(ACTIVITIES, sizes, strict=True)
        for i in range(size)
    ]


def simulate(people: int = PEOPLE, *, seed: int = 0, all_bins: bool = False) -> Recordings:
    """Simulate a data set like Glasgow's, with its six activities in its proportions.

    Parameters
    ----------
    people : int
        The number of people. Each repeats an activity up to three times, and the older ones do not
        fall. The default gives 1,752 recordings.
    seed : int
        Decides the people, the rooms and every recording.
    all_bins : bool
        Sum all range bins of a chirp, as the paper's text has it, and not only 0.75 to 12 m.

    Returns
    -------
    Recordings
        Of the kind "iq", with the person as the group. Each signal is (chirps,) complex64, at 1,000
        chirps a second. A walk lasts 10 or 20 s, and all else 5 s.

    Examples
    --------
    >>> recordings = simulate(people=1)
    >>> recordings.classes
    ['walking', 'sitting down', 'standing up', 'picking up', 'drinking', 'falling']
    >>> np.bincount(recordings.target).tolist()
    [3, 3, 3, 3, 3, 2]
    >>> recordings.data[-1].shape
    (5000,)
    """
    return record(plan(people, seed=seed), all_bins=all_bins)


def record(takes: list[Take], *, all_bins: bool = False, hum: bool = True) -> Recordings:
    """Simulate these takes. Without `hum`, they lack the steady tones and are otherwise equal."""
    signals = []
    for take in progress(takes, "simulating", unit="recording"):
        scene = take.scene()
        signals.append(replace(scene, hum=hum * scene.hum).slow_time(all_bins=all_bins))
    return Recordings(
        data=signals,
        kind="iq",
        label=np.array([take.activity for take in takes]),
        group=np.array([f"p{take.number:02d}" for take in takes]),
        name=np.array([take.name for take in takes]),
        sample_rate_hz=Radar().chirp_rate_hz,
        band_hz=HUMAN_BAND_HZ,
        simulated=True,
    )


def write_simulated(folder: str | Path, takes: list[Take]) -> None:
    """Write takes as Glasgow `.dat` files into a new folder, marked as simulated."""
    folder = Path(folder)
    folder.mkdir(parents=True)
    (folder / SIMULATED_MARK).write_text("The .dat files here were simulated by radarxai.\n")
    for take in takes:
        scene = take.scene()
        write_dat(folder / take.name, scene.samples(), radar=scene.radar)
