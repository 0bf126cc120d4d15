"""People, and how they move in each of the six activities."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from radarxai.doppler.simulation.body import SHIN, THIGH, Motion

FRAME_RATE_HZ = 200

# A pose, in degrees: trunk, thighs, shins, left upper arm and forearm, right upper arm and forearm.
Pose = tuple[float, float, float, float, float, float, float]
STANDING: Pose = (0, 0, 0, 0, 10, 0, 10)


@dataclass(frozen=True)
class Person:
    """A simulated person: what stays the same across their recordings.

    Parameters
    ----------
    height_m : float
        The body's height.
    build : float
        Scales the amplitude of the echo.
    pace : float
        Scales every speed.
    lean : float
        Scales how far the trunk tips when sitting down or standing up.
    squat : float
        From 0, reaching down from the waist, to 1, reaching down with the knees.
    arm_swing : float
        Scales the swing of the arms.
    restless : float
        Scales sway and fidgeting.
    aspect : float
        The angle away from facing the radar, in radians.

    Examples
    --------
    Before sitting down, a person stands at about their full height.

    >>> from radarxai.doppler import simulate_scene
    >>> scene = simulate_scene("sitting down", Person(height_m=1.53))
    >>> print(f"{scene.joints['crown'][0, 2]:.1f} m")
    1.5 m
    """

    height_m: float = 1.72
    build: float = 1.0
    pace: float = 1.0
    lean: float = 1.0
    squat: float = 0.5
    arm_swing: float = 1.0
    restless: float = 1.0
    aspect: float = 0.0


def random_person(rng: np.random.Generator, *, elderly: bool = False) -> Person:
    return Person(
        height_m=rng.normal(1.72, 0.09),
        build=rng.lognormal(0, 0.2),
        pace=rng.lognormal(-0.2 if elderly else 0, 0.15),
        lean=rng.uniform(0.6, 1.3),
        squat=rng.beta(1.5, 2),
        arm_swing=rng.uniform(0.3, 1.4),
        restless=rng.lognormal(0, 0.4),
        aspect=rng.normal(0, 0.3),
    )


def move(activity: str, person: Person, *, range_m: float, rng: np.random.Generator) -> Motion:
    """One performance: 5 s, or for walking 10 s and now and then 20 s, as in the Glasgow data."""
    if activity == "walking":
        return _walk(person, 20 if rng.random() < 0.1 else 10, rng)
    time = np.arange(5 * FRAME_RATE_HZ + 1) / FRAME_RATE_HZ
    steps, poses = zip(*_SCRIPTS[activity](person, rng), strict=True)
    pace = person.pace ** (0.3 if activity == "falling" else 1)  # gravity does most of a fall
    moments = np.cumsum(np.array(steps) * rng.lognormal(0, 0.15, len(steps)) / pace)
    moments += rng.uniform(0.0, np.clip(4.6 - moments[-1], 0.5, 2.4))  # the start is not timed
    keys = np.radians(poses) * rng.normal(1, 0.07, 7)
    angles = PchipInterpolator([-9, *moments, 99], [keys[0], *keys, keys[-1]])(time)
    angles = gaussian_filter1d(angles, 0.05 * FRAME_RATE_HZ, axis=0, mode="nearest")

    # Nobody stands quite still, and joints wobble more around a movement.
    effort = gaussian_filter1d(
        np.abs(np.gradient(angles, time, axis=0)).mean(1), 0.45 * FRAME_RATE_HZ
    )
    sway = np.radians([0.6, 0.3, 0.2, 1.5, 3, 1.5, 3]) * person.restless
    angles += sway * (
        _wander(angles.shape, 0.35, rng) + 1.5 * effort[:, None] * _wander(angles.shape, 0.08, rng)
    )
    trunk, thigh, shin = angles.T[:3]

    heading = np.pi + person.aspect + rng.normal(0, 0.12)
    behind_feet = person.height_m * (THIGH * np.sin(thigh) + SHIN * np.sin(shin))
    floor = [range_m, rng.normal(0, 0.2)] - np.outer(
        behind_feet, [np.cos(heading), np.sin(heading)]
    )
    return Motion(
        floor_m=floor,
        heading=np.full_like(time, heading),
        trunk=trunk,
        thigh=angles[:, [1, 1]],
        shin=angles[:, [2, 2]],
        upper_arm=angles[:, [3, 5]],
        forearm=angles[:, [4, 6]],
    )


def _wander(shape: tuple[int, ...], smooth_s: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth random curves along the first axis, of unit spread."""
    sigma = smooth_s * FRAME_RATE_HZ
    smooth = gaussian_filter1d(rng.normal(size=shape), sigma, axis=0)
    return smooth * np.sqrt(2 * np.sqrt(np.pi) * sigma)


def _walk(person: Person, duration_s: float, rng: np.random.Generator) -> Motion:
    """To and fro along the beam, slowing down to turn."""
    time = np.arange(duration_s * FRAME_RATE_HZ + 1) / FRAME_RATE_HZ
    top_speed = 0.85 * person.pace * rng.lognormal(0, 0.08)
    lane_m = rng.uniform(2.5, 4.0)
    near_m = rng.uniform(1.8, 2.6)
    lap = np.pi * time * top_speed / (1.15 * lane_m) + rng.uniform(0, 2 * np.pi)
    onward = np.tanh(3 * np.sin(lap))  # +1 walking away, -1 walking back
    vigour = np.sqrt(0.1 + 0.9 * onward**2) * np.sqrt(top_speed)
    strides_hz = 0.85 * np.sqrt(top_speed * 1.72 / person.height_m)
    cycle = (
        2 * np.pi * strides_hz * time
        + rng.uniform(0, 2 * np.pi)
        + 0.15 * _wander(time.shape, 0.5, rng)
    )
    x = cumulative_trapezoid(top_speed * onward * (1 + 0.12 * np.cos(2 * cycle)), time, initial=0)
    x += near_m - x.min()
    floor = np.column_stack([x, np.tan(person.aspect / 2) * (x - x.mean()) + 0.02 * np.sin(cycle)])

    side = cycle[:, None] + [0, np.pi]
    vigour = vigour[:, None]
    thigh = vigour * np.radians(8 + 20 * np.sin(side))
    # The knee bends while the leg swings.
    knee = vigour * np.radians(5 + 50 * np.exp(2.5 * (np.cos(side + 0.3) - 1)))
    arm = -vigour * person.arm_swing * np.radians(15) * np.sin(side)
    trunk = np.radians(3 + np.sin(2 * cycle))
    return Motion(floor, np.pi / 2 * (1 - onward), trunk, thigh, thigh - knee, arm, 1.6 * arm + 0.3)


# A script lists (seconds since the previous pose, pose).
Script = list[tuple[float, Pose]]


def _chair(person: Person, rng: np.random.Generator) -> tuple[Pose, Pose, Pose]:
    """Halfway down, touching the seat, and sitting back."""
    tip = 38 * person.lean * rng.lognormal(0, 0.1)
    reach = 30 * person.arm_swing * rng.normal(0.5, 0.6)
    back = rng.uniform(-12, 12)
    return (
        (0.85 * tip, 45, -18, reach, 35 + reach, reach, 35 + reach),
        (tip, 85, -14, 0.5 * reach, 55, 0.5 * reach, 55),
        (back, 88, -8, 0, 70, 0, 70),
    )


def _sit_down(person: Person, rng: np.random.Generator) -> Script:
    halfway, touching, seated = _chair(person, rng)
    return [(0, STANDING), (0.55, halfway), (0.4, touching), (0.5, seated)]


def _stand_up(person: Person, rng: np.random.Generator) -> Script:
    halfway, touching, seated = _chair(person, rng)
    return [(0, seated), (0.5, touching), (0.3, halfway), (0.6, STANDING)]


def _reach(person: Person, depth: float) -> Pose:
    """The right hand on its way to something between table height (0) and the floor (1)."""
    knees = person.squat * depth
    trunk = 8 + depth * (88 - 40 * person.squat)
    arm = 40 - 22 * depth
    return (
        trunk,
        12 * depth + 80 * knees,
        -38 * knees,
        10 * depth,
        25,
        arm,
        arm + 30 * (1 - depth),
    )


def _pick_up(person: Person, rng: np.random.Generator) -> Script:
    low = _reach(person, rng.beta(4, 1.5))
    holding: Pose = (0, 0, 0, 0, 10, 10, rng.uniform(20, 110))
    return [(0, STANDING), (0.9, low), (rng.uniform(0.05, 0.6), low), (0.9, holding)]


def _drink(person: Person, rng: np.random.Generator) -> Script:
    """The cup stands on a table, which may be low: then drinking begins just as picking up does."""
    cup = _reach(person, rng.beta(1.0, 3.0))
    sipping: Pose = (-3, 0, 0, 0, 10, rng.uniform(35, 65), 170)
    script = [
        (0, STANDING),
        (1.0, cup),
        (0.15, cup),
        (1.1, sipping),
        (rng.uniform(0.4, 1.4), sipping),
    ]
    return [*script, (1.1, cup), (1.0, STANDING)] if rng.random() < 0.6 else script


def _fall(person: Person, rng: np.random.Generator) -> Script:
    """Forward onto a mat, stiff or by way of the knees."""
    knees = 45 * person.squat * rng.uniform(0.5, 1.5)
    return [
        (0, STANDING),
        (0.55, (14, -8, -10, 15, 40, 15, 40)),
        (0.4, (42, knees - 38, -42 - knees / 2, 55, 85, 55, 85)),
        (0.35, (84, -78, -88, 40, 95, 40, 95)),
        (0.4, (88, -86, -90, rng.uniform(50, 85), 90, rng.uniform(50, 85), 90)),
    ]


_SCRIPTS = {
    "sitting down": _sit_down,
    "standing up": _stand_up,
    "picking up": _pick_up,
    "drinking": _drink,
    "falling": _fall,
}
