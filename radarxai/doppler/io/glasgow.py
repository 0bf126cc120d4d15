"""A folder of the Glasgow data set: what the names mean, and reading all of it."""

import glob
import re
from dataclasses import dataclass
from pathlib import Path, PurePath
from statistics import multimode

import numpy as np

from radarxai import InputError
from radarxai.doppler.io.dat import read_dat
from radarxai.doppler.radar import slow_time, sum_all_bins
from radarxai.doppler.recordings import ACTIVITIES, HUMAN_BAND_HZ, MAX_RECORDINGS, Recordings
from radarxai.progress import progress

SIMULATED_MARK = "SIMULATED.txt"  # beside files that the simulator wrote
SHORTEST_S = 5.0  # of the recordings in the download

_NAME = re.compile(  # the fifth group marks a copy
    r"(\d)P(\d+)A(\d+)R(\d+)(\s*\(\d+\)|\s+\d+|[\s_-]*copy.*)?\.dat(\.txt)?", re.IGNORECASE
)
_CAMPAIGNS = (
    "december2017", "march2017", "june2017", "july2018", "2019uog", "nghomes", "westcumbria"
)  # fmt: skip
# Names whose two activity codes disagree, by (first code, person, second code, repetition).
# The activities are model-labelled, from the spectrograms.
_SETTLED = {(2, 34, 3, 1): "sitting down", (6, 1, 5, 3): "drinking", (3, 3, 2, 1): "standing up"}


@dataclass(frozen=True)
class Name:
    """What a file's path says about it."""

    activity: str
    person: str
    repetition: int
    is_copy: bool


def parse_name(path: str | PurePath) -> Name:
    """Decode `<campaign folder>/<activity>P<person>A<activity>R<repetition>.dat`.

    Numbers are reused between campaigns, so a person is `c<campaign>p<number>`. Outside a campaign
    folder the number stands alone, which may join two people but never splits one.
    """
    path = PurePath(path)
    match = _NAME.fullmatch(path.name)
    if not match:
        raise InputError(f"{path}: the name is not like 1P36A01R01.dat, so its activity is unknown")
    first, number, second, repetition = (int(code) for code in match.groups()[:4])
    if first == second and 1 <= first <= len(ACTIVITIES):
        activity = ACTIVITIES[first - 1]
    elif (first, number, second, repetition) in _SETTLED:
        activity = _SETTLED[first, number, second, repetition]
    else:
        raise InputError(
            f"{path}: the name gives the activity as {first} and as {second}; "
            "the two must agree and lie between 1 and 6"
        )
    folders = [re.sub(r"[\W_]", "", folder.name.lower()) for folder in path.parents]
    campaign = next((i for f in folders for i, key in enumerate(_CAMPAIGNS, 1) if key in f), None)
    if (campaign, number) == (6, 8):  # probably the same volunteer; joining them cannot leak
        campaign = 5
    person = f"c{campaign}p{number:02d}" if campaign else f"p{number:02d}"
    return Name(activity, person, repetition, is_copy=match[5] is not None)


def find_files(folder: Path) -> list[Path]:
    """List the `.dat` files at any depth, leaving out hidden ones such as macOS's `._*`."""
    paths = []
    for name in glob.glob("**/*.[dD][aA][tT]*", root_dir=folder, recursive=True):
        path = folder / name
        if path.is_dir():
            continue
        if not path.exists():
            raise InputError(f"{path}: a link to a file that is not there")
        if _NAME.fullmatch(path.name) or path.suffix.lower() == ".dat":
            paths.append(path)
        elif _NAME.match(path.name) and not path.with_suffix("").exists():
            raise InputError(f"{path}: packed or unfinished; put the .dat file itself in its place")
    for name in glob.glob("**/.*.[dD][aA][tT].icloud", root_dir=folder, recursive=True):
        raise InputError(f"{folder / name}: the file is only in iCloud; download the whole folder")
    if len(paths) > MAX_RECORDINGS:
        raise InputError(f"{folder}: {len(paths)} files are over the limit of {MAX_RECORDINGS}")
    return sorted(paths, key=lambda path: path.as_posix().lower())


def _people(persons: list[str]) -> np.ndarray:
    """A number outside the campaigns may be that person of any campaign, so they are one group."""
    numbers = [person[person.index("p") :] for person in persons]
    loose = {number for number, person in zip(numbers, persons, strict=True) if number == person}
    return np.array([n if n in loose else p for n, p in zip(numbers, persons, strict=True)])


def read_folder(folder: Path, all_bins: bool = False) -> Recordings:
    """Read every file, one at a time, and keep only its slow-time signal."""
    names = {path: parse_name(path.absolute()) for path in find_files(folder)}
    shown = {path: path.relative_to(folder).as_posix() for path in names}
    originals = {
        (p.parent, n.activity, n.person, n.repetition) for p, n in names.items() if not n.is_copy
    }
    copies = [
        p
        for p, n in names.items()
        if n.is_copy and (p.parent, n.activity, n.person, n.repetition) in originals
    ]
    paths = [path for path in names if path not in copies]

    signals = []
    rates = []
    for path in progress(paths, "reading", unit="file"):
        raw = read_dat(path)
        try:
            gated = slow_time(raw.samples, radar=raw.radar)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        signals.append(sum_all_bins(raw.samples) if all_bins else gated)
        rates.append(raw.radar.chirp_rate_hz)
        if rates[-1] != rates[0]:
            raise InputError(
                f"{path}: {rates[-1]:g} chirps a second, but {paths[0]} has {rates[0]:g}"
            )

    # A file cut between two chirps parses, so only its length gives it away.
    usual = max(multimode(len(signal) for signal in signals))
    for path, signal in zip(paths, signals, strict=True):
        if len(signal) < min(usual, SHORTEST_S * rates[0]):
            raise InputError(
                f"{path}: truncated: it holds {len(signal)} chirps, where most files hold {usual}"
            )
    return Recordings(
        data=signals,
        kind="iq",
        label=np.array([names[path].activity for path in paths]),
        group=_people([names[path].person for path in paths]),
        name=np.array([shown[path] for path in paths]),
        sample_rate_hz=rates[0],
        band_hz=min(HUMAN_BAND_HZ, rates[0] / 2),
        clip_s=min(SHORTEST_S, usual / rates[0]),
        simulated=any((parent / SIMULATED_MARK).exists() for parent in {p.parent for p in paths}),
        dropped=[f"{shown[path]}: named as a copy of the file beside it" for path in copies],
    )
