# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   radarxai:
#     needs:
#     - recordings
# ---

# %% [markdown]
# # A network that ignores the millimetres
#
# The Doppler paper asks which way of writing a complex map suits an ordinary network. We can turn the question round: which network suits a complex map?
#
# If a person stands 6.5 mm further back, [every phase in the map turns by a quarter](../doppler/02_formats.ipynb), and the activity is the same. The magnitude ignores this, at the price of all the phase. Real and imaginary parts keep the phase, and the network has to learn to
# ignore the turn. Here we build a network that keeps the phase *differences* between pixels and cannot see the turn at all. If phase holds anything more, this network is free to use it.
#
# ```{admonition} In this chapter
# - You will build a complex convolution from real ones, prove a symmetry and test it, and measure what phase adds once it costs nothing to use.
# - You need [One network for each format](../doppler/03_single.ipynb).
# - It trains 21 small networks, in about two minutes on two cores.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
import numpy as np
import torch
from torch import nn

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.doppler import DopplerStudy
from radarxai.progress import progress
from radarxai.results.page import Page
from radarxai.results.statistics import gain, proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## Filter first, take the magnitude afterwards
#
# Take two neighbouring pixels of magnitude 1, and add them. If their phases agree, the sum has magnitude 2. If they are half a turn apart, it has magnitude 0. So **the magnitude of a sum sees the difference of the phases.** Turn both by one angle $\theta$,
# and the sum turns too, but keeps its magnitude.
#
# The same holds for any complex filter $w$ that has no bias:
#
# $$\left| w * (e^{\mathrm{j}\theta} z) \right| = \left| e^{\mathrm{j}\theta} (w * z) \right| = \left| w * z \right|.$$
#
# In words: filter the complex map and take the magnitude of the result, and a turn of the whole map drops out. We say that the result is **invariant** to it. The plain magnitude is the special case of a filter with one tap.
#
# We put such filters in place of the first block of the paper's network. A complex product takes four real ones: $(a + \mathrm{j}b)(x + \mathrm{j}y) = (ax - by) + \mathrm{j}(bx + ay)$.

# %%
from radarxai.doppler.networks import SingleDomain


class Invariant(nn.Module):
    """Takes (batch, 2, Doppler, time), the real and the imaginary part, or the real part alone."""

    def __init__(self, channels, classes, *, size, widths):
        super().__init__()
        self.filters = nn.Conv2d(1, 2 * widths[0], 3, stride=2, padding=1, bias=False)  # a and b
        self.normalise = nn.Sequential(nn.BatchNorm2d(widths[0]), nn.LeakyReLU())
        self.rest = SingleDomain(widths[0], classes, size=size // 2, widths=widths[1:])

    def magnitudes(self, z):
        ax, bx = self.filters(z[:, :1]).chunk(2, dim=1)
        ay, by = self.filters(z[:, 1:]).chunk(2, dim=1) if z.shape[1] == 2 else (0, 0)
        return torch.sqrt((ax - by) ** 2 + (bx + ay) ** 2 + 1e-8)  # at 0 the root has no slope

    def forward(self, z):
        return self.rest(self.normalise(self.magnitudes(z)))


# %% [markdown]
# Two checks: the layer is torch's own complex convolution, and turning the input changes nothing.


# %%
def parts(z):
    return torch.cat([z.real, z.imag], dim=1)


torch.manual_seed(seed)
untrained = Invariant(2, 6, size=64, widths=(8, 16, 32, 64, 128)).eval()
z = torch.randn(4, 1, 64, 64, dtype=torch.complex64)

w = torch.complex(*untrained.filters.weight.chunk(2))
expected = nn.functional.conv2d(z, w, stride=2, padding=1).abs()
torch.testing.assert_close(untrained.magnitudes(parts(z)), expected, atol=1e-4, rtol=1e-4)
torch.testing.assert_close(untrained(parts(z * np.exp(2j))), untrained(parts(z)))

# %% [markdown]
# ## Does the symmetry matter?
#
# We train it as for the paper's Table 1, beside the paper's network on the same real and imaginary parts. There are two controls. One is the paper's network on the magnitude. The other is the new network on the magnitude, which has its extra filters and no phase.

# %% tags=["nbval-ignore-output"]
plain = study.single(["Rectangular", "Magnitude"])
invariant = study.single(["Rectangular", "Magnitude"], kind=Invariant)
runs = {
    "complex map, paper's network": plain.get("Rectangular"),
    "complex map, invariant network": invariant.get("Rectangular"),
    "magnitude, paper's network": plain["Magnitude"],
    "magnitude, invariant network": invariant["Magnitude"],
}

# %% [markdown]
# First we turn the phase of each test map, as if the person stood a little further back, and count how many answers change. The wavelength is 52 mm, and the wave goes there and back, so 26 mm is a whole turn.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.transform import Maps

test = study.parts()["clean"]
degrees = np.arange(0, 361, 30)


def changed_answers(run, angle):
    turned = Maps(test.values * np.exp(1j * np.radians(angle), dtype=np.complex64), test.unwrapped)
    return np.mean(run.scores(turned).argmax(axis=-1) != run["clean"].argmax(axis=-1))


changed = {
    name: [changed_answers(run, angle) for angle in progress(degrees, "turning")]
    for name, run in runs.items()
    if run and name.startswith("complex")
}

# %% tags=["hide-input", "nbval-ignore-output"]
if study.has_phase:
    fig, ax = plots.figure(height=2.5)
    for (name, shares), shade in zip(changed.items(), ["#44AA99", "black"], strict=True):
        ax.plot(degrees, 100 * np.array(shares), "o-", color=shade, label=name, clip_on=False)
    ax.set(xlabel="turn of the whole map (degrees)", ylabel="answers that change (%)")
    ax.set(xticks=degrees[::3], ylim=(0, None))
    fig.legend(loc="outside upper center", ncols=2)
    page.figure(
        fig,
        "The same recordings, a few millimetres further away. The paper's network changes its mind, and the invariant one cannot.",
        alt="An arch that rises from zero to about a tenth of the answers and returns at 360 degrees, and a flat line at zero.",
    )
    fickle, steady = (max(shares) for shares in changed.values())
    page.guard(
        "the paper's network changes about one answer in ten", fickle, above=0.05, below=0.17
    )
    page.guard("the invariant one changes none", steady, below=0.003)
else:
    page.say("These data have no phase, so only the two controls can be tested.")

# %% [markdown]
# The paper's network changes about one answer in ten. It had 876 examples from which to learn that the turn means nothing, and they were not enough.
#
# Does that cost accuracy? We compare the four networks on the test set as it was recorded.

# %% tags=["nbval-ignore-output"]
accuracy = tabulate(
    {(name, "test accuracy"): run and proportion(run.correct()) for name, run in runs.items()}
)
if study.has_phase:
    right = invariant["Rectangular"].correct()
    from_symmetry = gain(right, plain["Rectangular"].correct())
    from_phase = gain(right, invariant["Magnitude"].correct())
    page.say(f"Building the symmetry in gains {from_symmetry}.")
    page.say(f"Giving that network the phase as well as the magnitude gains {from_phase}.")

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.intervals(accuracy, label="share of recordings", share=False),
    "With the symmetry built in, the complex map is as good as its magnitude, and no better.",
    alt="Four accuracies with intervals. The paper's network on the complex map is lowest, and the other three are level.",
)
page.table(accuracy, "The numbers behind the figure.", save="phase_invariant", fold=True)
if study.has_phase:
    page.guard("the symmetry helps", from_symmetry, above=0.015)
    page.guard("the phase adds little or nothing", from_phase, below=0.02)
    gap = plain["Magnitude"].correct().mean() - right.mean()
    page.guard("the symmetry closes the gap to the magnitude", gap, below=0.02)

# %% [markdown]
# **The symmetry closes the gap between the rectangular format and the magnitude.** That explains a row of Table 1: real and imaginary parts hold more information and yet score less, because so few examples do not teach the network to ignore the turn.
#
# But it only closes the gap. Even when phase costs nothing to use, it adds little or nothing on these clean recordings. That agrees with [the multi-domain network](../doppler/04_multi.ipynb), by a different route.
#
# ## What is wrong with wrapped phase?
#
# The usual answer is that it wraps: 179° and −179° are neighbours, and look like opposites. We have now met a second suspect, the turn of the whole map. We can remove them one after the other. The phase's cosine and sine have no such false edges, and they are a complex map of magnitude 1, so the
# invariant network can take them.

# %% tags=["nbval-ignore-output"]
as_given = study.single(["Phase (W)", "Phase (cos, sin)"])
cures = {
    "wrapped phase": as_given.get("Phase (W)"),
    "no false edges": as_given.get("Phase (cos, sin)"),
    "no edges and no turn": study.single(["Phase (cos, sin)"], kind=Invariant).get(
        "Phase (cos, sin)"
    ),
}

# %% [markdown]
# We score each network on its training set as well as on the test set. A network that is right only on the first has **memorised** its examples.

# %% tags=["nbval-ignore-output"]
if study.has_phase:
    train = study.parts()["train"]
    y_train = study.recordings.target[study.split().train]
    cured = tabulate(
        {
            (name, "training accuracy"): proportion(run.scores(train).argmax(axis=-1) == y_train)
            for name, run in cures.items()
        }
        | {(name, "test accuracy"): proportion(run.correct()) for name, run in cures.items()}
    )

# %% tags=["hide-input", "nbval-ignore-output"]
if study.has_phase:
    page.table(
        cured,
        "Phase alone, with one suspect after the other removed. All three score far better on their training set than on the test set.",
        save="phase_cures",
    )
    page.guard("all three memorise", cured["ours"][:3].min(), above=0.9)
    page.guard("neither cure does much", cured["ours"][3:].max(), below=0.4)

# %% [markdown]
# **Removing the edges and the turn is not enough.** All three networks memorise their training set, and get most test recordings wrong.
#
# We suspect the noise. In most pixels nobody moves, and there the phase is a random number as loud as any other. The magnitude is what tells a network which pixels to ignore. Without it, the phase was learned well only
# with [augmentation, finer maps and longer training](../doppler/04_multi.ipynb) together, or by unwrapping, in which an echo's steady drift outgrows the noise's random walk.
#
# ## What we found
#
# **A network that cannot see the turn of the whole map wins back what real and imaginary parts lose, but it does not beat the magnitude.** The data are simulated.
#
# - If you keep the complex map, build its symmetry in. One layer does it.
# - On your data the phase may add more. This network, beside its control on the magnitude, is a cheap way to find out.
# - The wraps alone do not explain why wrapped phase fails. Without them it is memorised just the same.
#
# So for a better classifier, we keep the magnitude and [change something else](04_recipe.ipynb).
#
# ## Exercises

# %% [markdown]
# ```{exercise} Turn the person round
# :label: phase-mirror
#
# *Implementation; medium; 20 minutes.*
#
# Not every symmetry is worth having. Conjugating a slow-time signal turns approaching into receding. Write `mirrored(z)`, which does the same to a complex (Doppler, time) map with an even number of rows and zero in row `len(z) // 2`. The first row
# has no partner and stays in place. Then mirror `test.values`: how much accuracy does the magnitude network lose, and why should it?
# ```
#
# ```{solution-start} phase-mirror
# :class: dropdown
# ```
#
# The STFT of the conjugate at $f$ is the conjugate of the STFT at $-f$. A plain flip moves zero by one row. The network loses over half of its accuracy, and rightly: it relies on the direction of each movement, and has never seen a person turned round.


# %%
def mirrored(z):
    return np.roll(z[::-1], 1, axis=0).conj()


check("phase-mirror", mirrored)

# %% tags=["nbval-ignore-output"]
run = plain["Magnitude"]
said = run.scores(Maps(np.array([mirrored(z) for z in test.values]), test.unwrapped)).argmax(-1)
left = np.mean(said == run.target)
print(f"as recorded {run.correct().mean():.2f}, mirrored {left:.2f}")
page.guard("mirroring costs over half of the accuracy", left / run.correct().mean(), below=0.5)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Why no bias?
# :label: phase-bias
#
# *Derivation; easy; 5 minutes.*
#
# Suppose that the filter added a bias $b$ before the magnitude. For $w * z = 3$ and $b = 1$, between which values does the output move as the map turns? May the batch normalisation *after* the magnitude have a bias?
# ```
#
# ```{solution-start} phase-bias
# :class: dropdown
# ```
#
# Between 2 and 4. The bias does not turn with the map, so it serves as a reference against which the turn can be measured. After the magnitude the turn is gone, and no later layer can bring it back.

# %%
outputs = np.abs(3 * np.exp(1j * np.radians(degrees)) + 1)
print(f"from {outputs.min():.0f} to {outputs.max():.0f}")

# %% [markdown]
# ```{solution-end}
# ```
