"""The Doppler paper's five tables, for the chapters and for `radarxai tables`.

Each function gives estimates by (row, column). `groups` holds the group of each test recording if
the split is by group, and the intervals then count groups and not recordings.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from radarxai import InputError
from radarxai.doppler import errors
from radarxai.doppler.formats import FORMATS, REPRESENTATIONS
from radarxai.experiments.doppler import DopplerStudy
from radarxai.experiments.doppler_runs import Runs
from radarxai.results.folder import write_csv
from radarxai.results.page import readable
from radarxai.results.statistics import Estimate, proportion, tabulate, wilson

Cells = dict[tuple[str, str], Estimate | None]
TABLE_1_FORMATS = list(FORMATS)[:-1]
TITLES = (
    "accuracy of one network for each format",
    "accuracy of the multi-domain network, read through each format",
    "share of the column's errors that the row repeats",
    "share of the recordings that only this representation gets right",
    "accuracy of the meta classifiers",
)


def accuracies(
    runs: dict[str, Runs],
    conditions: tuple[str, ...] = ("clean", "0 dB"),
    groups: np.ndarray | None = None,
) -> Cells:
    """Tables 1, 2 and 5: the test accuracy of each experiment under each condition."""
    return {
        (name, condition): proportion(run.correct(condition), groups)
        for name, run in runs.items()
        for condition in conditions
    }


def repeated_errors(
    predicted: np.ndarray, target: np.ndarray, groups: np.ndarray | None = None
) -> Cells:
    """Table 3: the share of the column's errors that the row repeats.

    `predicted` is (seeds, the five representations, recordings). The interval is for one network's
    number of errors. They are too few for one that counts groups.
    """
    counts = errors.shared_errors(predicted, target).mean(axis=0)
    cells: Cells = {}
    for (i, j), count in np.ndenumerate(counts):
        share = wilson(count / counts[j, j], counts[j, j]) if counts[j, j] else None
        if share and groups is not None:
            share = Estimate(share.value, np.nan, np.nan)
        cells[REPRESENTATIONS[i], REPRESENTATIONS[j]] = share
    return cells


def right_alone(
    predicted: np.ndarray, target: np.ndarray, groups: np.ndarray | None = None
) -> Cells:
    """Table 4: the share of the recordings that only one representation gets right."""
    alone = errors.only_correct(predicted, target)
    rows = dict(zip(REPRESENTATIONS, alone.swapaxes(0, 1), strict=True))
    rows["Total"] = alone.any(axis=1)
    return {(name, "share"): proportion(hits, groups) for name, hits in rows.items()}


def five_tables(study: DopplerStudy, *, by_group: bool) -> list[Cells]:
    """All five, or without phase only the first."""
    groups = study.recordings.group
    groups = groups[study.split(by_group).test] if by_group and groups is not None else None
    tables = [accuracies(study.single(TABLE_1_FORMATS, by_group=by_group), groups=groups)]
    if study.has_phase:
        multi = study.multi(by_group=by_group)
        predicted = multi["clean"].argmax(axis=-1).swapaxes(1, 2)
        tables += [
            accuracies(multi.formats(), groups=groups),
            repeated_errors(predicted, multi.target, groups),
            right_alone(predicted, multi.target, groups),
            accuracies(study.meta(study.channels, by_group=by_group), ("clean",), groups),
        ]
    return tables


def predictions(study: DopplerStudy, *, by_group: bool) -> pd.DataFrame:
    """What each network of Table 1 says of each clean test recording."""
    tested = study.recordings.take(study.split(by_group).test)
    classes = np.array(study.recordings.classes)
    known = pd.DataFrame({"recording": tested.name, "group": tested.group, "label": tested.label})
    return pd.concat(
        known.assign(format=name, network=number, predicted=classes[scores.argmax(axis=1)])
        for name, runs in study.single(TABLE_1_FORMATS, by_group=by_group).items()
        for number, scores in enumerate(runs["clean"], 1)
    )


def report(study: DopplerStudy, *, split: str | None, out: Path | None) -> None:
    """Print the tables, and write them into `out`. The split is by group if there are groups."""
    if out:
        ours = ("table[1-5].csv", "predictions.csv", "confusion.csv")
        if taken := [path for name in ours for path in sorted(out.glob(name))]:
            raise InputError(f"{taken[0]} exists; choose another --out")
        out.mkdir(parents=True, exist_ok=True)
    split = split or ("random" if study.recordings.group is None else "group")
    if split == "group" and study.why_no_group_split:
        cause = f"no split by group is possible: {study.why_no_group_split}"
        raise InputError(f"{study.stamp.data}: {cause}; --split random ignores groups")
    how = "by group" if split == "group" else "at random"
    data, profile, _ = study.stamp
    print(f"{len(study.recordings):,} recordings ({data}), split {how}, {profile} profile")
    for line in study.recordings.dropped:
        print(f"  dropped {line}")

    for number, cells in enumerate(five_tables(study, by_group=split == "group"), 1):
        table = tabulate(cells)
        print(f"\nTable {number}: {TITLES[number - 1]}\n{readable(table).to_string(index=False)}")
        if out:
            stamped = table.assign(**study.stamp._asdict(), split=split)
            write_csv(stamped, out / f"table{number}.csv")
    if out:
        said = predictions(study, by_group=split == "group")
        counts = said.groupby(["format", "label", "predicted"], sort=False).size().unstack()
        counts = counts.reindex(columns=study.recordings.classes).fillna(0).astype(int)
        write_csv(said, out / "predictions.csv")
        write_csv(counts.add_prefix("said ").reset_index(), out / "confusion.csv")
    if not study.has_phase:
        print("\nTables 2 to 5 need phase, which these recordings lack.")
