"""The checks of the chapters on RDRD. They need no data."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from radarxai.coursework.parts import Part

_rng = np.random.default_rng(0)
_group = _rng.choice(["Cars/13-13", "Drones/12-34", "People/10-45"], 90, p=[0.5, 0.3, 0.2])
_hits = _rng.random(90) < np.where(_group == "Drones/12-34", 0.4, 0.9)
_maps = _rng.normal(-113, 5, size=(4, 11, 61))
_maps[:, :, 12] += 35
_columns = np.array([12, 0, 47, 60])


def _by_group(hits: Any, group: Any, within: str = "mean", across: str = "min") -> float:
    return pd.Series(hits).groupby(group).agg(within).agg(across)


def _rolled(maps: Any, column: Any, sign: int = 1, axis: int = 1) -> np.ndarray:
    shifts = sign * (30 - column)
    return np.array([np.roll(crop, shift, axis) for crop, shift in zip(maps, shifts, strict=True)])


def _dimmed(maps: Any, db: float, sign: int = 1, clip: bool = True) -> np.ndarray:
    floor = np.median(maps, axis=(1, 2), keepdims=True)
    lowered = maps - sign * db
    return np.maximum(lowered, floor) if clip else lowered


CHECKS = {
    "classifier-threshold": [
        Part(
            "threshold_db",
            13.0,
            {
                "That is the level above the mean power. The median is ln 2 times the mean.": 11.4,
                "The threshold is a power, so its decibels are 10 log10.": 25.99,
            },
        )
    ],
    "classifier-worst": [
        Part(
            "worst_recall",
            _by_group,
            {
                "That is the average acquisition, which hides the worst.": partial(
                    _by_group, across="mean"
                ),
                "That is a count. A recall is a share of the acquisition's crops.": partial(
                    _by_group, within="sum"
                ),
            },
            [(_hits, _group), (np.where(_group == "Cars/13-13", _hits / 3, 1), _group)],
        )
    ],
    "learned-smear": [
        Part("smear_db", 1.83, {"Each line covers three columns.": 0.611}, tolerance=0.03)
    ],
    "learned-align": [
        Part(
            "align",
            _rolled,
            {
                "The crops have moved the wrong way.": partial(_rolled, sign=-1),
                "The crops have moved along range, not Doppler.": partial(_rolled, axis=0),
            },
            [(_maps, _columns), (_maps[:2], _columns[2:] - 9)],
        )
    ],
    "cure-bayes": [
        Part(
            "p_before",
            0.0488,
            {"That is the other way round: the lines among drones.": 0.0638},
            tolerance=0.02,
        ),
        Part("p_after", 0.290, {"The classes are not equally common.": 1 / 3}),
    ],
    "cure-faint": [
        Part(
            "dim",
            _dimmed,
            {
                "That makes the crops brighter.": partial(_dimmed, sign=-1),
                "Some cells have sunk below the floor.": partial(_dimmed, clip=False),
            },
            [(_maps, 20.0), (_maps[:2] + 7, 5)],
        )
    ],
}
