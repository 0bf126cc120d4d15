"""The Doppler paper's five tables for any recordings, without the chapters round them."""

from pathlib import Path

import numpy as np
import pandas as pd

from radarxai import InputError
from radarxai.doppler import errors
from radarxai.study.doppler import DopplerStudy, Runs
from radarxai.study.doppler_claims import CONDITIONS, TABLE_1
from radarxai.study.page import readable
from radarxai.study.results import write_csv
from radarxai.study.statistics import Estimate, proportion, tabulate

TITLES = (
    "accuracy of one network for each format",
    "accuracy of the multi-domain network, read through each format",
    "share of the column's errors that the row repeats",
    "share of the recordings that only this representation gets right",
    "accuracy of the meta classifiers",
)


def five_tables(study: DopplerStudy, *, by_group: bool) -> list[pd.DataFrame]:
    """Long tables of `row`, `column`, `ours`, `low` and `high`. Without phase, only the first."""
    test, groups = study.split(by_group).test, study.recordings.group
    units = groups[test] if by_group and groups is not None else None

    def accuracies(runs: dict[str, Runs], conditions: tuple[str, ...] = CONDITIONS) -> pd.DataFrame:
        hits = {(name, c): run.correct(c) for name, run in runs.items() for c in conditions}
        return tabulate({at: proportion(right, units) for at, right in hits.items()})

    first = accuracies(study.single(list(TABLE_1), by_group=by_group))
    if not study.has_phase:
        return [first]
    multi, names = study.multi(by_group=by_group), study.channels
    predicted = multi["clean"].argmax(axis=-1).swapaxes(1, 2)
    counts = errors.shared_errors(predicted, multi.target).mean(axis=0)
    shared = {  # too few for an interval that respects the groups
        (names[i], names[j]): Estimate(count / counts[j, j], np.nan, np.nan)
        if counts[j, j]
        else None
        for (i, j), count in np.ndenumerate(counts)
    }
    alone = errors.only_correct(predicted, multi.target)
    lone = dict(zip(names, alone.swapaxes(0, 1), strict=True)) | {"Total": alone.max(axis=1)}
    return [
        first,
        accuracies(study.multi_formats(by_group=by_group)),
        tabulate(shared),
        tabulate({(name, "share"): proportion(hits, units) for name, hits in lone.items()}),
        accuracies(study.meta(by_group=by_group), ("clean",)),
    ]


def report(study: DopplerStudy, *, split: str | None, out: Path | None) -> None:
    """Print the tables, and write them into `out`. The split is by group if there are groups."""
    files = [out / f"table{number}.csv" for number in range(1, 6)] if out else []
    if taken := [file for file in files if file.exists()]:
        raise InputError(f"{taken[0]} exists; choose another --out")
    if out:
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

    tables = five_tables(study, by_group=split == "group")
    for number, table in enumerate(tables, 1):
        text = readable(table).to_string(index=False)
        print(f"\nTable {number}: {TITLES[number - 1]}\n{text}")
        if files:
            write_csv(table.assign(**study.stamp._asdict(), split=split), files[number - 1])
    if len(tables) == 1:
        print("\nTables 2 to 5 need phase, which these recordings lack.")
