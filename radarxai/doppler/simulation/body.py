"""An articulated body: from joint angles to the positions of its scatterers."""

from dataclasses import dataclass

import numpy as np

# A segment runs between two joints: (from, to, scatterers on it, share of the body's area,
# radius as a share of height). Limbs come once for each side.
_TRUNK = [("pelvis", "neck", 8, 0.40, 0.075), ("neck", "crown", 2, 0.07, 0.045)]
_LIMB = [
    ("hip", "knee", 3, 0.095, 0.035),
    ("knee", "ankle", 3, 0.070, 0.025),
    ("shoulder", "elbow", 2, 0.045, 0.022),
    ("elbow", "hand", 3, 0.045, 0.018),
]
SEGMENTS = _TRUNK + [
    (f"{side} {first}", f"{side} {last}", count, area, radius)
    for side in ("left", "right")
    for first, last, count, area, radius in _LIMB
]

# Lengths as shares of height.
THIGH = 0.245
SHIN = 0.285
SPINE = 0.29
HEAD = 0.16
UPPER_ARM = 0.186
FOREARM = 0.22


@dataclass(frozen=True)
class Motion:
    """A body over time. Angles are in radians, positive where the segment's far end swings forward.

    The trunk's angle is from straight up and a limb's from straight down.
    """

    floor_m: np.ndarray  # (frames, 2): the point under the pelvis; the radar looks along +x
    heading: np.ndarray  # (frames,): where the body faces; pi is towards the radar
    trunk: np.ndarray  # (frames,)
    thigh: np.ndarray  # (frames, 2): left, right
    shin: np.ndarray
    upper_arm: np.ndarray
    forearm: np.ndarray


def joints(motion: Motion, *, height_m: float) -> dict[str, np.ndarray]:
    """Forward kinematics: each joint's position in metres, (frames, 3), with z up."""
    cos = np.cos(motion.heading)
    sin = np.sin(motion.heading)
    zero = 0 * motion.heading
    ahead = np.stack([cos, sin, zero], axis=1)
    left = np.stack([-sin, cos, zero], axis=1)
    up = np.array([0.0, 0.0, 1.0])

    def bone(length: float, angle: np.ndarray, vertical: np.ndarray) -> np.ndarray:
        return (
            height_m * length * (np.sin(angle)[:, None] * ahead + np.cos(angle)[:, None] * vertical)
        )

    # The pelvis rides on whichever leg reaches further down, and never sinks into the floor.
    legs = THIGH * np.cos(motion.thigh) + SHIN * np.cos(motion.shin)
    lift = np.logaddexp(np.logaddexp(*(60 * legs.T)), 60 * 0.08) / 60  # a smooth maximum
    at = {"pelvis": np.column_stack([motion.floor_m, height_m * lift])}
    at["neck"] = at["pelvis"] + bone(SPINE, motion.trunk, up)
    at["crown"] = at["neck"] + bone(HEAD, motion.trunk, up)
    for i, (side, outward) in enumerate([("left", left), ("right", -left)]):
        at[f"{side} hip"] = at["pelvis"] + 0.05 * height_m * outward
        at[f"{side} knee"] = at[f"{side} hip"] + bone(THIGH, motion.thigh[:, i], -up)
        at[f"{side} ankle"] = at[f"{side} knee"] + bone(SHIN, motion.shin[:, i], -up)
        at[f"{side} shoulder"] = at["neck"] + 0.12 * height_m * outward
        at[f"{side} elbow"] = at[f"{side} shoulder"] + bone(UPPER_ARM, motion.upper_arm[:, i], -up)
        at[f"{side} hand"] = at[f"{side} elbow"] + bone(FOREARM, motion.forearm[:, i], -up)
    return at


def scatterers(
    at: dict[str, np.ndarray], *, height_m: float, antenna_m: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Strew points over the segments: positions (3, frames, points), amplitudes (frames, points).

    A segment is brightest when it lies square to the line of sight, as a cylinder is.
    """
    positions = []
    amplitudes = []
    for first, last, count, area, radius in SEGMENTS:
        start = at[first].T  # (3, frames)
        axis = (at[last] - at[first]).T
        along = (np.arange(count) + rng.random(count)) / count
        surface = rng.normal(0, radius * height_m / 2, (3, 1, count))
        positions.append(start[..., None] + axis[..., None] * along + surface)
        sight = start - antenna_m[:, None]
        end_on = (sight * axis).sum(0) ** 2 / ((sight**2).sum(0) * (axis**2).sum(0))
        glint = 0.4 + 0.6 * np.exp(-end_on / 0.3)
        amplitudes.append(np.outer(glint, np.sqrt(area / count) * rng.lognormal(0, 0.3, count)))
    points = np.concatenate(positions, axis=2, dtype=np.float32)
    return points, np.hstack(amplitudes, dtype=np.float32)
