# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From chirp to range, angle and Doppler
#
# A radar takes no pictures. It sends out a radio wave and writes down a few hundred thousand numbers a
# second about what comes back. Every "radar image" that a neural network sees was computed from those
# numbers by someone, and that person's choices decide what the network can learn.
#
# This chapter does the computing, in about twenty lines of NumPy. It turns out that one idea, used
# three times, is enough: **whatever makes a phase turn steadily can be measured with a Fourier
# transform.**
#
# ```{admonition} In this chapter
# - You will turn raw samples into range, speed and angle, work out how finely each is resolved, and how faint an echo can be found.
# - You need complex numbers, and to know that an FFT finds the frequencies in a signal. You need no radar. The [glossary](../../book/glossary.md) lists the main terms and symbols.
# - It runs in about ten seconds. All its data are simulated.
# ```

# %% tags=["parameters"]
profile = "laptop"  # this chapter is the same in every profile
seed = 0

# %%
import numpy as np

from radarxai import plots
from radarxai.coursework import check
from radarxai.results.page import Page, Stamp

page = Page(Stamp("simulated", profile, seed))  # shows figures with their captions

# %% [markdown]
# Here is where we are heading. Someone walks up and down in front of a radar, and the radar reports
# how fast each part of them is moving.

# %% tags=["hide-input"]
from radarxai.doppler import simulate_scene
from radarxai.doppler.transform import doppler_axis, remove_clutter, stft

walk = remove_clutter(simulate_scene("walking", seed=1).slow_time(), sample_rate_hz=1000)
signature = stft(walk, sample_rate_hz=1000, doppler_hz=doppler_axis(200, 160), window=128, hop=16)
fig, ax = plots.figure(height=2.6)
span = plots.MapAxes(
    len(walk) / 1000, 200 * 0.0517 / 2, doppler_label="speed towards the radar (m/s)"
)
plots.colourbar(plots.draw_map(ax, signature, span), ax)
page.figure(
    fig,
    "A walk, as a radar sees it. The bright band is the trunk, which changes sides at each turn. Every spike is a foot swinging forward. The straight lines are electrical hum. Colour is the strength of the echo in decibels (dB): every 20 dB down is a tenth of the amplitude.",
    alt="Speed against time for a walking person: a bright wavy band with a regular row of spikes.",
    data="simulated",
)

# %% [markdown]
# ## The chirp
#
# Radio waves travel 30 cm in a nanosecond, so an echo from across a room returns in about 30 ns.
# Timing that directly takes costly electronics. A *frequency-modulated continuous-wave* (FMCW) radar
# has a cheaper way. It sends a **chirp**, a tone whose frequency rises steadily. The echo is a late
# copy, so it is always a little lower in frequency than the tone going out at that moment. The further
# the target, the larger the gap.
#
# We use the settings of the radar that recorded the Glasgow data set, which the
# [micro-Doppler part](../doppler/01_signatures.ipynb) is about. Change the `bandwidth` and rerun the chapter: the numbers and figures below will follow.

# %%
c = 299_792_458  # the speed of light, m/s
carrier = 5.8e9  # the middle of the sweep, Hz
bandwidth = 400e6  # how far the frequency rises, Hz
chirp_s = 1e-3  # how long that takes
samples = 128  # taken during each chirp

wavelength = c / carrier
delay = 2 * 4.5 / c  # to a target at 4.5 m, and back
print(f"wavelength {wavelength * 100:.2f} cm, delay {delay * 1e9:.1f} ns")
print(f"meanwhile the frequency has risen by {bandwidth / chirp_s * delay:,.0f} Hz")

# %% tags=["hide-input"]
page.guard("the carrier is 5.8 GHz", carrier / 1e9, above=5.79, below=5.81)
page.guard("a chirp takes 1 ms", chirp_s * 1e3, above=0.99, below=1.01)
page.guard("a chirp has 128 samples", samples, above=127, below=129)

# %% [markdown]
# Nanoseconds have become kilohertz, which cheap electronics can record. The radar gets at this gap by
# multiplying the echo with the outgoing chirp. The product holds tones at the sum and at the difference of
# the two frequencies, and a filter keeps the difference: a slow tone, the **beat**. For a target
# at range $r$, and a chirp that sweeps a bandwidth $B$ in a time $T$, it is
#
# $$
# x(t) = \exp\Big[\, 2\pi \mathrm{j} \Big( \underbrace{\frac{B}{T}\,\frac{2r}{c}}_{\text{frequency}}\; t
# \;+\; \underbrace{\frac{2r}{\lambda}}_{\text{phase}} \Big) \Big],
# $$
#
# with $t$ counted from the middle of the chirp. Here $\mathrm{j} = \sqrt{-1}$, $c$ is the speed of light, and the wavelength $\lambda$ is $c$ over the
# chirp's middle frequency. We call $2\pi$ of phase one **turn**. In words: the beat's frequency is the sweep rate times
# the delay, and its phase, in turns, is the number of wavelengths $\lambda$ that fit into the way there
# and back. The receiver records both the real part (I, *in phase*) and the imaginary part (Q,
# *quadrature*), so the samples are complex. They are called **I/Q** samples.

# %%
t = (np.arange(samples) / samples - 0.5) * chirp_s


def beat(range_m, bandwidth=bandwidth):
    """One chirp's samples for each range: (...) -> (..., samples)."""
    r = np.asarray(range_m)[..., None]
    frequency = bandwidth / chirp_s * 2 * r / c
    return np.exp(2j * np.pi * (frequency * t + 2 * r / wavelength))


# %% tags=["hide-input"]
fig, (left, right) = plots.figure(1, 2, height=2.6)
middle, swept, chirp_ms = carrier / 1e9, bandwidth / 1e9, chirp_s * 1e3
for shift, name in [(0, "sent"), (0.16, "echo")]:
    times = np.array([shift, 1 + shift]) * chirp_ms
    left.plot(times, [middle - swept / 2, middle + swept / 2], label=name)
both_ways = {"arrowstyle": "<->", "shrinkA": 0, "shrinkB": 0}
corner = (0.5 * chirp_ms, middle)
left.annotate("", corner, (0.66 * chirp_ms, middle), arrowprops=both_ways)
left.annotate("", corner, (0.5 * chirp_ms, middle - 0.16 * swept), arrowprops=both_ways)
left.text(0.69 * chirp_ms, middle - 0.01 * swept, "delay", va="center")
left.text(0.53 * chirp_ms, middle - 0.21 * swept, "beat frequency", va="center")
left.set(xlabel="time (ms)", ylabel="frequency (GHz)", title="A chirp and its echo")
left.legend()
for offset, range_m in [(1.3, 1.5), (-1.3, 4.5)]:
    right.plot(t * 1e3, offset + beat(range_m).real, ".-", color="#333333", ms=2.5, lw=0.7)
right.set_yticks([1.3, -1.3], ["target at\n1.5 m", "target at\n4.5 m"])
right.set(xlabel="time from the middle of the chirp (ms)", title="The beat (real part)")
page.figure(
    fig,
    "Left: a delay becomes a gap in frequency; the delay is drawn thousands of times too long. Right: three times the range gives three times as many cycles.",
    alt="Two parallel rising lines for the sent and received chirp, and two sampled sine waves, the lower one three times as fast.",
    data="simulated",
)


# %% [markdown]
# ## Range: an FFT along the chirp
#
# Several targets give several tones, added up, and an FFT takes them apart. Its bin $k$ holds the tone
# that makes $k$ cycles in one chirp. Setting the beat frequency to $k/T$ gives $r = k \cdot c/(2B)$, so
# the bins are
#
# $$\Delta r = \frac{c}{2B}$$
#
# apart. Only the bandwidth matters: sweep twice as far and you see twice as sharply. We keep the first
# half of the bins, since the second holds negative frequencies, and no range is negative. So with the same number of samples, seeing twice as sharply means seeing half as far.
#
# Before the FFT we taper the samples with a *window*. Without it, the abrupt ends of the chirp would
# smear a strong echo over all the bins and bury the weak ones. The price is a wider peak: two targets
# must be about two bins apart to show as two, whatever their phases.


# %%
def range_profile(x, points=samples):
    """The complex echo in each range bin. More points only draw the same curve more smoothly."""
    return np.fft.fft(x * np.hanning(samples), points)[..., : points // 2] / (samples / 2)


range_bin = c / (2 * bandwidth)
strongest = np.abs(range_profile(beat(4.5))).argmax()
reach_m = samples // 2 * range_bin
print(f"a bin is {range_bin:.3f} m, and the bins reach to {reach_m:.1f} m")
print(f"a target at 4.5 m peaks in bin {strongest}, at {strongest * range_bin:.1f} m")

# %% tags=["hide-input", "nbval-ignore-output"]
page.guard("the bins reach beyond 9 m, where the examples below put targets", reach_m, above=9.3)
fig, (left, right) = plots.figure(1, 2, height=2.4)


def draw_target(range_m):
    left.clear()
    right.clear()
    left.plot(t * 1e3, beat(range_m).real, ".-", color="#333333", ms=3, lw=0.7)
    left.set(xlabel="time (ms)", ylabel="beat (real part)", ylim=(-1.2, 1.2))
    right.stem(
        np.arange(samples // 2) * range_bin, np.abs(range_profile(beat(range_m))), basefmt=" "
    )
    right.axvline(range_m, color="#D55E00", lw=0.8, label="target")
    right.set(xlabel="range (m)", ylabel="magnitude of each bin", xlim=(0, 12), ylim=(0, 1.1))
    right.legend(loc="upper right")


crossing = (strongest + np.linspace(0, 1, 5)) * range_bin
page.slider(
    fig,
    draw_target,
    {f"target at {r:.2f} m": r for r in sorted([0.75, 1.5, 3, *crossing, 6, 9])},
    f"Move the target. The further it is, the faster the beat and the higher the bin. From {crossing[0]:.2f} to {crossing[-1]:.2f} m it crosses from one bin to the next, and for a while the two share it.",
    alt="A sampled sine wave beside its range profile, whose peak lies at the target's range.",
    start=3,
    data="simulated",
)

# %% [markdown]
# One target is easy. What counts is how close two can be. We put two 1.2 m apart and count the peaks, with our bandwidth and with a quarter of it.

# %%
from scipy.signal import find_peaks

pair_m = [4.5, 5.69]
sweeps = [bandwidth, bandwidth / 4]
curves = [abs(range_profile(beat(pair_m, sweep).sum(axis=0), 16 * samples)) for sweep in sweeps]
peaks = [len(find_peaks(curve, prominence=0.1)[0]) for curve in curves]

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=2.4, sharey=True)
outcomes = []
for ax, sweep, curve, count in zip(axes, sweeps, curves, peaks, strict=True):
    bin_m = c / (2 * sweep)
    along = np.arange(len(curve)) * bin_m / 16
    ax.plot(along, 20 * np.log10(curve), color=plots.OURS)
    ax.plot(along[::16], 20 * np.log10(curve[::16]), ".", color=plots.OURS, label="range bins")
    ax.plot(pair_m, [8, 8], "v", color="black", label="targets")
    ax.set(xlim=(0, 12), ylim=(-40, 11), xlabel="range (m)", title=f"{sweep / 1e6:g} MHz sweep")
    seen_as = {0: "lie out of reach", 1: "show as one"}.get(count, "show as two")
    gap = np.ptp(pair_m) / bin_m
    outcomes.append(f"At {sweep / 1e6:g} MHz they are {gap:.1f} bins apart, and {seen_as}.")
axes[0].set_ylabel("echo (dB)")
axes[0].legend(loc="upper right", handletextpad=0)
page.figure(
    fig,
    f"Two targets, 1.2 m apart. {' '.join(outcomes)}",
    alt=f"Two range profiles of the same pair of targets. {' '.join(outcomes)}",
    data="simulated",
)

# %% [markdown]
# ## Phase: a ruler with millimetre marks
#
# A range bin is far too deep to show a small motion, such as breathing. But each bin holds a complex
# number, and so far we have used only its size. Let us move the target by one millimetre.

# %%
before, after = range_profile(beat([4.500, 4.501]))[:, strongest]
print(f"the magnitude changes by {abs(abs(after) / abs(before) - 1):.4%}")
print(f"the phase turns by {np.degrees(np.angle(after / before)):.1f} degrees")

# %% [markdown]
# The magnitude does not notice, and the phase cannot miss it. It makes a full turn for every half
# wavelength, 2.6 cm here. That makes phase useless for saying *where* something is, since 4.500 m and
# 4.526 m look alike, and superb for saying *how it moves*. Whether a neural network can profit from
# so sensitive a quantity is the question of the micro-Doppler part.
#
# ## Speed: an FFT across chirps
#
# The radar sends a thousand chirps a second. Time within a chirp is called **fast time**, and time from
# chirp to chirp **slow time**. A target that approaches at 1 m/s covers 38.7 half wavelengths a second,
# so over slow time its phase turns 38.7 times a second. That rate is the **Doppler frequency**,
#
# $$f_D = \frac{2v}{\lambda},$$
#
# where $v$ is the speed *towards* the radar. Motion across the beam changes no range and has no Doppler.
#
# Our scene has a wall and two people, who are at the same range and walk in opposite directions.

# %%
slow = np.arange(128) * chirp_s  # when each chirp is sent
scene = [(9.0, 0.0, 5.0), (4.5, 1.5, 1.0), (4.5, -1.0, 1.0)]  # range, speed towards us, strength
echoes = sum(strength * beat(r - v * slow) for r, v, strength in scene)  # (chirps, samples)
rng = np.random.default_rng(seed)
noise = rng.normal(size=echoes.shape) + 1j * rng.normal(size=echoes.shape)

profiles = range_profile(echoes + noise).conj()  # (chirps, range bins)
range_doppler = np.fft.fftshift(np.fft.fft(profiles.T * np.hanning(128)), axes=1)
speed = np.fft.fftshift(np.fft.fftfreq(128, chirp_s)) * wavelength / 2


# %% [markdown]
# Two details trip up nearly everyone. The beat's phase *falls* as a target comes closer, so we take the
# complex conjugate to make approaching positive. And an FFT returns its negative frequencies last, so
# `fftshift` moves zero to the middle, along the Doppler axis only.


# %% tags=["hide-input"]
def decibels(x):
    return 20 * np.log10(np.abs(x) / np.abs(x).max() + 1e-9)


ranges = np.arange(samples // 2) * range_bin
fig, (left, right) = plots.figure(1, 2, height=2.9, sharey=True)
left.pcolormesh(slow * 1e3, ranges, decibels(profiles.T), vmin=-50)
image = right.pcolormesh(speed, ranges, decibels(range_doppler), vmin=-50)
left.set(xlabel="slow time (ms)", ylabel="range (m)", ylim=(0, 12), title="After the range FFT")
right.set(xlabel="speed towards the radar (m/s)", xlim=(-5, 5), title="After the Doppler FFT too")
for x, y, name in [(0, 10.3, "wall"), (1.9, 2.6, "coming"), (-1.4, 2.6, "going")]:
    right.text(x, y, name, color="white", ha="center")
plots.colourbar(image, right)
page.figure(
    fig,
    "In range alone the two people are one flickering line, as their echoes add and cancel by turns. Doppler sets them apart. The noise drops as well, because 128 chirps add up in step and noise does not.",
    alt="A range-time map with two horizontal lines, and a range-Doppler map with three separate spots.",
    data="simulated",
)

# %% [markdown]
# The two peaks at 4.5 m give back the people's speeds, +1.5 and −1.0 m/s, to within a step.

# %%
row = np.abs(range_doppler[strongest])
coming, going = (speed[side][row[side].argmax()] for side in (speed > 0, speed < 0))
step = speed[1] - speed[0]
print(f"found {coming:+.2f} and {going:+.2f} m/s, in steps of {step:.2f}")

# %% tags=["hide-input"]
page.guard("both speeds are found", max(abs(coming - 1.5), abs(going + 1)) / step, below=1)

# %% [markdown]
# The steps are $\lambda / 2$ divided by the time we watched, so watching for longer measures speed more
# finely. There is also a top speed. If the phase turns by more than half a turn between two chirps, it
# seems to have turned the other way, like a wagon wheel in a film. This is **aliasing**, and it sets in
# at $v = \lambda / (4T)$, where $T$ is the time from one chirp to the next (here, the length of a chirp).
#
# ## Angle: an FFT across antennas
#
# The Glasgow radar has one receiving antenna and cannot tell left from right. Car radars have a row of
# them, usually half a wavelength apart. An echo from an angle $\theta$ off the centre line reaches each
# antenna by a path that is $\tfrac{\lambda}{2}\sin\theta$ shorter than its neighbour's. So once more a
# phase turns steadily, this time by $\tfrac12 \sin\theta$ turns from one antenna to the next.
#
# Bin $k$ of an FFT over $N$ antennas holds $k/N$ turns an antenna, so it stands for $\sin\theta = 2k/N$. Padding the FFT to 256 points only
# draws that more smoothly. Let us give
# our radar a row of antennas.

# %%
sine = np.fft.fftshift(np.fft.fftfreq(256, 0.5))  # sin(angle) of each angle bin


def range_angle(targets, antennas):
    position = (np.arange(antennas) - (antennas - 1) / 2) * wavelength / 2
    # Only the way back is shorter, and `beat` doubles its range, hence the half.
    x = sum(beat(r - position * np.sin(np.radians(angle)) / 2) for r, angle in targets)
    profiles = range_profile(x, 4 * samples).conj()  # (antennas, range bins)
    return np.fft.fftshift(np.fft.fft(profiles.T * np.hamming(antennas), 256), axes=1)


found = np.abs(range_angle([(4.5, 30)], antennas=8)).max(axis=0).argmax()
print(f"a target at 30 degrees is found at {np.degrees(np.arcsin(sine[found])):.0f}")

# %% tags=["hide-input"]
targets = [(4.5, 35), (9.0, -20), (9.0, -5)]
fig, axes = plots.figure(1, 2, height=2.9, subplot_kw={"projection": "polar"})
for ax, antennas in zip(axes, [8, 32], strict=True):
    level = decibels(range_angle(targets, antennas))
    fine_ranges = np.arange(len(level)) * range_bin / 4
    image = ax.pcolormesh(np.arcsin(sine), fine_ranges, level, vmin=-30, shading="gouraud")
    ax.plot(
        np.radians([a for _, a in targets]), [r for r, _ in targets], "x", color="#D55E00", ms=5
    )
    ax.set(theta_offset=np.pi / 2, theta_direction=-1, thetamin=-60, thetamax=60, ylim=(0, 12))
    ax.set_yticks([4, 8, 12], ["4 m", "8 m", "12 m"])
    ax.set_title(f"{antennas} antennas", y=0.05)
    ax.grid(False)
plots.colourbar(image, axes, shrink=0.6)
page.figure(
    fig,
    "Range-angle maps of three point targets (crosses), seen from above. Eight antennas, as on a small car radar, smear each point into an arc and cannot separate the two far targets.",
    alt="Two fan-shaped maps. With 8 antennas the targets are wide arcs and two merge; with 32 they are three spots.",
    data="simulated",
)

# %% [markdown]
# Keep the left picture in mind whenever you read that a network has recognised a "shape" in a radar map.
# Much of any shape there belongs to the antenna and not to the object.
#
# ## How far can it see?
#
# So far we have made every echo as strong as we liked. A real one is faint. The wave spreads over a sphere on its way out, and what the target sends back spreads over another. Each
# sphere costs a factor of $r^2$, so **twice the range leaves a sixteenth of the power**, which is 12 dB less. (Power is amplitude squared, so 10 dB down is a tenth of the power.) The **radar equation** puts in the constants:
#
# $$P_\text{echo} = \frac{P_\text{sent}\, G^2 \lambda^2 A}{(4\pi)^3\, r^4}.$$
#
# The gain $G$ says how much an antenna bundles the wave, and counts once for each way. $A$ is the target's **cross-section**: how large it looks to the radar. We take round numbers for a small radar,
# 1 mW and a gain of 4, and for its targets, 1 m² for a person and 0.01 m² for a foot.


# %%
def echo_w(range_m, cross_section_m2, sent_w=1e-3, gain=4):
    return sent_w * gain**2 * wavelength**2 * cross_section_m2 / ((4 * np.pi) ** 3 * range_m**4)


print(f"a person at 4.5 m returns {echo_w(4.5, 1):.1e} W")
print(f"a foot at 21 m returns {echo_w(21, 0.01):.1e} W")

# %% [markdown]
# An amplifier can make any echo large. But it cannot separate it from the receiver's own noise. At room temperature, heat alone gives $4 \times 10^{-21}$ W for each hertz of the sample rate, and we let our
# cheap receiver have a hundred times that. The ratio of the two powers is the **signal-to-noise ratio**, or SNR.

# %%
noise_w = 100 * 4e-21 * samples / chirp_s
print(f"the noise has {noise_w:.1e} W")
print(f"in one sample, that foot's SNR is {10 * np.log10(echo_w(21, 0.01) / noise_w):.0f} dB")

# %% [markdown]
# The foot lies far below the noise. Here the FFTs help a second time. An FFT of $N$ samples gathers a tone in one bin, and shares the noise among all $N$. So it lowers the **noise floor**, the level of a bin
# without an echo, by a factor of $N$. The window costs a third of that factor. We put feet at about 3, 6, 12 and 21 m, as far as the bins reach, and check.

# %%
feet_bins = np.round(np.array([3, 6, 12, 21]) / range_bin).clip(1, samples // 2 - 4)
feet_m = np.unique(feet_bins) * range_bin  # each in the middle of a bin
real, imaginary = np.random.default_rng(seed).normal(0, np.sqrt(noise_w / 2), (2, 128, samples))
hiss = real + 1j * imaginary  # (chirps, samples)
received = np.sqrt(echo_w(feet_m, 0.01)) @ beat(feet_m) + hiss


def both_ffts(x):  # (chirps, samples) -> (range bins, speeds), with speed 0 first
    return np.fft.fft(range_profile(x).T * np.hanning(128)) / 64


floors_w = [np.mean(abs(range_profile(hiss)) ** 2), np.mean(abs(both_ffts(hiss)) ** 2)]
each_fft = 128 * 2 / 3
np.testing.assert_allclose(floors_w, [noise_w / each_fft, noise_w / each_fft**2], rtol=0.1)
print(f"each FFT lowers the floor by {10 * np.log10(each_fft):.0f} dB")

far_snr = 10 * np.log10(echo_w(feet_m[-1], 0.01) / np.array(floors_w))
print(
    f"the farthest foot's SNR is {far_snr[0]:.0f} dB after one, and {far_snr[1]:.0f} dB after both"
)

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=2.8, sharey=True)
seen = {"One chirp": range_profile(received[0]), "128 chirps": both_ffts(received)[:, 0]}
for ax, (title, bins), floor_w in zip(axes, seen.items(), floors_w, strict=True):
    ax.plot(ranges, 10 * np.log10(abs(bins) ** 2 / noise_w), color=plots.OURS, label="received")
    law = 10 * np.log10(echo_w(ranges[1:], 0.01) / noise_w)
    ax.plot(ranges[1:], law, "--", color="#D55E00", label="the radar equation")
    ax.axhline(10 * np.log10(floor_w / noise_w), color="black", ls=":", label="noise floor")
    ax.set(xlabel="range (m)", title=title, xlim=(0, 24), ylim=(-55, 30))
axes[0].set_ylabel("dB above one sample's noise")
axes[1].legend(loc="upper right")
outcome = (
    "One chirp loses the farthest in the noise, and the FFT across 128 chirps finds it."
    if far_snr[0] < 6
    else "One chirp shows even the farthest, and the FFT across 128 chirps lifts it further out of the noise."
)
page.figure(
    fig,
    f"Equal feet at rest, at {', '.join(f'{r:.0f} m' for r in feet_m)}. Each doubling of the range costs 12 dB. {outcome}",
    alt="Two range profiles with peaks that fall along a dashed curve. On the right the noise is lower, and the farthest peak stands well above it.",
    data="simulated",
)
page.guard("128 chirps find the farthest foot", far_snr[1], above=15)

# %% [markdown]
# This matters to a network in two ways. An echo's brightness says more about its range than about what it is: a foot at 3 m is brighter than a whole person at 12 m. And as noise rises, the faint limbs
# vanish long before the trunk does, though they help to tell one activity from another.
#
# ## The same thing, in the package
#
# From here on we use `radarxai`'s version of the beat, which takes any number of reflecting points, or **scatterers**, at once.
# It is the formula that you have just used.

# %%
from radarxai.doppler.radar import Radar, chirps

paths = np.column_stack([r - v * slow for r, v, _ in scene])  # (chirps, scatterers)
radar = Radar(carrier, chirp_s, samples, bandwidth)
theirs = chirps(paths, np.array([strength for *_, strength in scene]), radar=radar)
np.testing.assert_allclose(theirs, echoes, rtol=1e-5, atol=1e-8)  # the same samples

# %% [markdown]
# ## A capture from a real board
#
# Many labs have a Texas Instruments radar with a DCA1000 capture board, which writes `adc_data.bin`: bare 16-bit numbers, in an order that [TI's report](../../book/references.md#data) describes. The file does not
# say how the radar was set up, so you must. These settings are those of one transmitter and four receivers at 77 GHz. **We have not tried a real capture.** Without one, the next cell simulates a target at 5 m and 20°, which approaches at 2 m/s.

# %%
capture = None  # the path of your own adc_data.bin
board = Radar(77e9, chirp_s=100e-6, samples_per_chirp=256, bandwidth_hz=1.5e9)
chirps_a_frame = 64

# %% [markdown]
# Here `chirp_s` is the time from one chirp of a transmitter to its next, and the bandwidth is what is swept *while the samples are taken*: the slope, times the samples, over the sample rate.

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

from radarxai.doppler import read_dca1000

approach = 5 - 2 * np.arange(chirps_a_frame)[:, None] * board.chirp_s
shorter = np.arange(4) * board.wavelength_m / 4 * np.sin(np.radians(20))
made = np.stack([chirps(approach - by, 1000, radar=board) for by in shorter], axis=1)
pairs = made.reshape(-1, 2)  # two lanes send I, I, Q, Q
with TemporaryDirectory() as folder:
    stand_in = Path(folder, "adc_data.bin")
    np.hstack([pairs.real, pairs.imag]).round().astype("<i2").tofile(stand_in)
    raw = read_dca1000(capture or stand_in, samples=board.samples_per_chirp, lanes=2)

# %% [markdown]
# The same three FFTs turn its first frame, (chirps, receivers, samples), into speed, angle and range.

# %%
frame = raw[:chirps_a_frame]
by_range = np.fft.fft(frame * np.hanning(board.samples_per_chirp)).conj()
by_range -= by_range.mean(axis=0)  # remove whatever stands still
cube = np.fft.fft2(by_range, (chirps_a_frame, 256), axes=(0, 1))

i, j, k = np.unravel_index(np.abs(cube).argmax(), cube.shape)
target_speed = np.fft.fftfreq(chirps_a_frame, board.chirp_s)[i] * board.wavelength_m / 2
target_angle = np.degrees(np.arcsin(np.fft.fftfreq(256, 0.5)[j]))
print(f"{k * board.range_bin_m:.1f} m, {target_speed:.1f} m/s, {target_angle:.0f} degrees")
if capture is None:
    np.testing.assert_allclose([k * board.range_bin_m, target_speed, target_angle], [5, 2, 20], 0.1)

# %% [markdown]
# The strongest moving echo is our target, to within a bin. For an xWR12xx or xWR14xx give `lanes=4`. If two transmitters take turns, keep every second chirp.
#
# ## What we found
#
# **Range, speed and angle each make a phase turn steadily, so three FFTs measure all three.** All the signals here were simulated.
#
# | To measure | take an FFT along | Bins are | Finer with |
# |---|---|---|---|
# | range | the samples of a chirp | $c/(2B)$ apart | more bandwidth $B$ |
# | speed | $N$ chirps | $\lambda/(2NT)$ apart | a longer look |
# | angle | $N$ antennas | $2/N$ apart in $\sin\theta$ | more antennas |
#
# Each FFT returns complex numbers. Their magnitude says how much echo there is, and their phase
# carries what the next FFT will need. An echo's power falls as $1/r^4$, and each FFT lifts it further out of the noise.
#
# From here you can take either part. [Concepts](../concepts/01_maps.ipynb) starts from range and angle, and asks
# what a detector looks for. [Micro-Doppler](../doppler/01_signatures.ipynb) starts from speed, and asks whether the phase is worth keeping.
#
# ## Exercises

# %% [markdown]
# ```{exercise} A car radar
# :label: chirps-car
#
# *Derivation; easy; 5 minutes.*
#
# A 77 GHz radar sweeps 670 MHz and sends a chirp every 120 µs. How deep is a range bin? What is the
# Doppler frequency of a person who walks towards it at 1.4 m/s? At what speed does aliasing begin?
#
# Set `range_bin_m`, `walker_hz` and `top_speed` (in m/s), to three digits.
# ```
#
# ```{solution-start} chirps-car
# :class: dropdown
# ```
#
# The wavelength is 13 times shorter than ours, so the same walk turns the phase 13 times faster.

# %%
short = 3e8 / 77e9
range_bin_m = 3e8 / (2 * 670e6)
walker_hz = 2 * 1.4 / short
top_speed = short / (4 * 120e-6)
check("chirps-car", range_bin_m, walker_hz, top_speed)

# %%
print(f"{range_bin_m:.2f} m, {walker_hz:.0f} Hz, {top_speed:.1f} m/s")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Too fast to see
# :label: chirps-alias
#
# *Derivation; medium; 10 minutes.*
#
# A ball flies towards our radar at 20 m/s. Predict the `reported_speed` that the Doppler FFT gives, with
# approaching as positive. Then try it, with `beat` and the first 16 chirps.
# ```
#
# ```{solution-start} chirps-alias
# :class: dropdown
# ```
#
# Speeds repeat every $\lambda/(2T) = 25.8$ m/s, so the ball seems to *recede* at nearly 6 m/s.

# %%
reported_speed = 20 - 0.0517 / (2 * 1e-3)
check("chirps-alias", reported_speed)

# %%
ball = range_profile(beat(4.6 - 20 * slow[:16])).conj()[:, strongest]
spectrum = np.fft.fftshift(np.fft.fft(ball, 128))
print(f"{speed[np.abs(spectrum).argmax()]:.1f} m/s")


# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Breathing
# :label: chirps-breath
#
# *Implementation; medium; 15 minutes.*
#
# A chest at 4.5 m moves 2 mm towards the radar and 2 mm away from it, once every four seconds. Write `travel_m(echo, wavelength)`, which takes one range bin's
# complex values over slow time and returns the distance between the two extremes of the motion, even if that is several centimetres. Try it on eight seconds of simulated chirps.
# ```
#
# ```{solution-start} chirps-breath
# :class: dropdown
# ```
#
# A turn of $2\pi$ is half a wavelength. `np.unwrap` removes the jumps where the phase passes $\pm\pi$.


# %%
def travel_m(echo, wavelength):
    turns = np.unwrap(np.angle(echo)) / (2 * np.pi)
    return np.ptp(turns) * wavelength / 2


check("chirps-breath", travel_m)

# %%
chest = 4.5 + 0.002 * np.sin(2 * np.pi * np.arange(8000) * chirp_s / 4)
print(f"{travel_m(range_profile(beat(chest))[:, strongest], wavelength) * 1e3:.1f} mm")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Twice as far
# :label: chirps-far
#
# *Derivation; easy; 10 minutes.*
#
# You want to find the same foot at twice the range. How much more power would that take? How many more chirps, instead? Why do the chirps fail if the foot is swinging?
# ```
#
# ```{solution-start} chirps-far
# :class: dropdown
# ```
#
# Sixteen times the power, or sixteen times the chirps, which is two seconds. But an FFT gathers an echo in one bin only while its speed stays the same. A foot speeds up and stops within half a
# second, so a longer look smears it over many bins. That is why a spectrogram takes many short looks.

# %% [markdown]
# ```{solution-end}
# ```
