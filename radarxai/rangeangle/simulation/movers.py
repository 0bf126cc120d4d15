"""Pedestrians, cyclists and cars as moving groups of point scatterers, seen from above.

The radar stands at the origin and looks along y. Angles count from y towards x.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

MAX_REFLECTORS = 64


class Kind(NamedTuple):
    """What a class is drawn from: uniform between each pair of limits."""

    length_m: tuple[float, float]
    width_m: tuple[float, float]
    speed_m_s: tuple[float, float]
    reflectors: tuple[int, int]
    cross_section: float  # the median. Its root is the echo's level in the map at 1 m.


KINDS = {
    "pedestrian": Kind((0.25, 0.45), (0.4, 0.6), (0.6, 2.0), (3, 6), 27.0),
    "cyclist": Kind((1.5, 1.9), (0.4, 0.6), (1.8, 5.5), (5, 9), 34.0),
    "car": Kind((3.7, 4.9), (1.6, 1.9), (2.0, 8.0), (10, 20), 85.0),
}


class Parts(NamedTuple):
    """A body's scatterers in its own frame, one entry each."""

    ahead_m: np.ndarray
    aside_m: np.ndarray
    swing_m: np.ndarray  # a limb or a spoke goes to and fro by this much
    rate_rad_s: np.ndarray
    phase: np.ndarray
    strength: np.ndarray
    facing: np.ndarray  # the direction in which it reflects best
    hidden: np.ndarray  # the share of its echo that is left when it faces away


@dataclass(frozen=True)
class Mover:
    """One road user, which keeps its speed and its rate of turn.

    Attributes
    ----------
    label : str
        "pedestrian", "cyclist" or "car".
    x_m, y_m : float
        Its centre at time 0, in metres. The radar looks along y.
    heading_rad : float
        Its direction at time 0, in radians from y towards x.
    speed_m_s : float
        In metres a second.
    turn_rad_s : float
        The rate at which its heading grows, in radians a second.
    length_m, width_m : float
        Its size along and across its heading, in metres.
    reflectors : int
        The number of fixed scatterers, besides limbs and wheels: 1 to 64.
    cross_section : float
        The power that all its scatterers share. Its root is the echo's level in the map at 1 m.
    seed : int
        Decides where the scatterers sit.

    Examples
    --------
    A car that drives straight away from the radar, two seconds on:

    >>> from dataclasses import replace
    >>> from radarxai.rangeangle import random_scene
    >>> [car] = random_scene(["car"]).movers
    >>> car = replace(car, x_m=0, y_m=10, heading_rad=0, speed_m_s=3, turn_rad_s=0)
    >>> x, y, heading = car.track(2.0)
    >>> print(x, y)
    0.0 16.0
    """

    label: str
    x_m: float
    y_m: float
    heading_rad: float
    speed_m_s: float
    turn_rad_s: float
    length_m: float
    width_m: float
    reflectors: int
    cross_section: float
    seed: int

    def track(self, time_s: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centre's x and y in metres, and the heading in radians, each shaped as `time_s`."""
        t = np.asarray(time_s)
        turned = self.turn_rad_s * t
        chord = self.speed_m_s * t * np.sinc(turned / (2 * np.pi))  # straight across the arc
        direction = self.heading_rad + turned / 2
        x = self.x_m + chord * np.sin(direction)
        y = self.y_m + chord * np.cos(direction)
        return x, y, self.heading_rad + turned

    def scatterers(self, time_s: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x, y, and the root of the cross-section towards the radar, each (..., scatterers)."""
        p = self.parts
        t = np.asarray(time_s)[..., None]
        x, y, heading = self.track(t)
        ahead = p.ahead_m + p.swing_m * np.sin(p.rate_rad_s * t + p.phase)
        x = x + ahead * np.sin(heading) + p.aside_m * np.cos(heading)
        y = y + ahead * np.cos(heading) - p.aside_m * np.sin(heading)
        square_on = np.maximum(np.cos(np.arctan2(-x, -y) - heading - p.facing), 0)
        flash = 1.5 * square_on**60  # a flat surface, within 10 degrees of its normal
        return x, y, p.strength * (p.hidden + (1 - p.hidden) * square_on + flash)

    @cached_property
    def parts(self) -> Parts:
        """Its scatterers. Limbs and wheels share a fifth of the cross-section."""
        if not 1 <= self.reflectors <= MAX_REFLECTORS:
            raise ValueError(f"reflectors must be 1 to {MAX_REFLECTORS}, not {self.reflectors}")
        rng = np.random.default_rng(self.seed)
        moving = self._limbs_and_wheels(rng)
        fixed = self._reflectors(rng)
        for rows, share in ((moving, 0.2), (fixed, 0.8)):
            strength = rows[:, Parts._fields.index("strength")]  # a view, scaled in place
            strength *= np.sqrt(share * self.cross_section) / np.linalg.norm(strength)
        return Parts(*np.concatenate([moving, fixed]).T)

    def _reflectors(self, rng: np.random.Generator) -> np.ndarray:
        """Rows of `Parts`. All that could be are drawn, so that one more moves none of the rest."""
        jitter, depth, size = rng.random((3, MAX_REFLECTORS))[:, : self.reflectors]
        around = 2 * np.pi * (rng.random() + 0.618 * np.arange(self.reflectors) + 0.1 * jitter)
        ahead = np.cos(around)
        aside = np.sin(around)
        if self.label == "car":  # on the outline of a box, which hides its own far side
            reach = 1 / np.maximum(np.abs(ahead), np.abs(aside))
            hidden = 0.15
            facing = np.pi / 2 * np.round(around / (np.pi / 2)) + (depth - 0.5)
        else:  # most of them near the middle, where the trunk is
            reach = depth
            hidden = 0.5
            facing = around
        ahead = ahead * reach * self.length_m / 2
        aside = aside * reach * self.width_m / 2
        columns = np.broadcast_arrays(ahead, aside, 0, 0, 0, 0.3 + size, facing, hidden)
        return np.stack(columns, axis=1)

    def _limbs_and_wheels(self, rng: np.random.Generator) -> np.ndarray:
        """Rows of `Parts`, for the scatterers that swing."""
        v = self.speed_m_s
        half_length = self.length_m / 2
        half_width = self.width_m / 2
        hidden = 0.3 if self.label == "car" else 0.8
        start = rng.uniform(0, 2 * np.pi)
        rows = []

        def swinging(ahead: float, aside: float, swing: float, rate: float, phase: float) -> None:
            facing = np.sign(aside) * 1.57  # outwards
            rows.append((ahead, aside, swing, rate, start + phase, 1, facing, hidden))

        for side in (-1, 1):
            if self.label == "pedestrian":
                stride = 2 * np.pi * 0.8 * np.sqrt(v)  # faster walkers take longer and more steps
                for reach in (0.8, 0.4):  # foot and knee
                    swinging(0, side * 0.1, reach * np.sqrt(v) / 5, stride, side * np.pi / 2)
                swinging(0, side * half_width, 0.1 * np.sqrt(v), stride, -side * np.pi / 2)
            elif self.label == "cyclist":
                swinging(0, side * 0.15, 0.17, v / 0.8, side * np.pi / 2)  # a foot on its pedal
                for spoke in (0, 2.1):
                    swinging(side * (half_length - 0.34), 0.01, 0.3, v / 0.34, spoke + side)
            else:
                for axle in (-0.62, 0.62):
                    swinging(axle * half_length, side * half_width, 0.2, v / 0.32, axle + side)
        return np.array(rows)


def random_mover(label: str, rng: np.random.Generator) -> Mover:
    """Every class starts at the same ranges and angles, and heads in any direction."""
    kind = KINDS[label]
    r = rng.uniform(2, 25)
    angle = rng.uniform(-1, 1) * np.pi / 3
    return Mover(
        label,
        x_m=r * np.sin(angle),
        y_m=r * np.cos(angle),
        heading_rad=rng.uniform(-np.pi, np.pi),
        speed_m_s=rng.uniform(*kind.speed_m_s),
        turn_rad_s=rng.normal(0, 0.2),
        length_m=rng.uniform(*kind.length_m),
        width_m=rng.uniform(*kind.width_m),
        reflectors=int(rng.integers(*kind.reflectors, endpoint=True)),
        cross_section=kind.cross_section * rng.lognormal(0, 0.6),
        seed=int(rng.integers(2**31)),
    )
