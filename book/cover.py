"""Draws the welcome page's figure from the two simulators: python book/cover.py"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from radarxai import plots
from radarxai.doppler import simulate_scene
from radarxai.doppler.simulation.activities import FRAME_RATE_HZ
from radarxai.doppler.transform import doppler_axis, remove_clutter, stft
from radarxai.rangeangle import CLASSES, random_scene, sensor

NIGHT = "#000004"
INK = "#e8e6f0"

fig, _ = plots.figure(height=3.3, subplot_kw={"visible": False})
fig.set(facecolor=NIGHT, layout_engine="none")

drawn = random_scene(CLASSES, seed=155)
places = zip(drawn.movers, [(2.2, 7.5), (-4.5, 12), (4, 18.5)], strict=True)
scene = replace(
    drawn, movers=tuple(replace(m, x_m=x, y_m=y, heading_rad=0.4) for m, (x, y) in places)
)
moving = np.sqrt(np.mean([scene.maps(frame).var(axis=0) for frame in range(5)], axis=0))
fan = fig.add_axes((-0.06, -0.06, 0.56, 1.06), projection="polar", facecolor=NIGHT)
level = moving * sensor.RANGES_M[:, None] ** 0.8
fan.pcolormesh(
    sensor.ANGLES_RAD, sensor.RANGES_M, level**0.6, vmin=0, cmap="magma", shading="gouraud"
)
fan.set(theta_offset=np.pi / 2, theta_direction=-1, thetamin=-50, thetamax=50, ylim=(0, 24))
fan.set_axis_off()
for row in scene.sequence("").objects(2).to_dict("records"):
    place = row["angle_rad"], row["range_m"]
    fan.annotate(
        row["label"],
        place,
        (0, 21 if row["label"] == "car" else 9),
        textcoords="offset points",
        ha="center",
        color=INK,
    )

walk = simulate_scene("walking", seed=1)
signal = remove_clutter(walk.slow_time(), sample_rate_hz=1000)[:7000]
z = stft(signal, sample_rate_hz=1000, doppler_hz=doppler_axis(175, 300), window=128, hop=8)
below = fig.add_axes((0.45, 0.04, 0.53, 0.56))
plots.draw_map(below, z, plots.MapAxes(7, 175), cmap="magma", vmin=-42)
above = fig.add_axes((0.45, 0.61, 0.53, 0.25), xlim=(0, 7), ylim=(0, 1.9))
for frame in range(80, 1400, 125):
    moved = [frame / FRAME_RATE_HZ - walk.joints["pelvis"][frame, 0] * 0.7, 0, 0]
    plots.skeleton(
        above, {n: p * [0.7, 1, 1] + moved for n, p in walk.joints.items()}, frame, color=INK
    )
for ax in (above, below):
    ax.set_axis_off()
for x, title in [
    (0.22, "Where is it? Range and angle"),
    (0.715, "How does it move? Speed and time"),
]:
    fig.text(x, 0.92, title, color=INK, ha="center", size=11)
fig.text(0.012, 0.03, "simulated", color="#9a98a8", size=7)
fig.savefig(Path(__file__).with_name("_static") / "cover.png", dpi=170)
