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
# # Saliency
#
# Why is wrapped phase so hard to learn from? The paper's explanation (Section 4.4, Fig. 4) is that it
# is a noisy input, full of chance patterns that a network can memorise. In support it shows that the network
# attends to the whole map, even to high speeds where little happens. The tool is the **saliency map**, one of the
# oldest ways of asking a network what it looks at.
#
# ```{admonition} In this chapter
# - You will compute saliency, rebuild Fig. 4, turn its visual impression into a number, and check that
#   number by taking parts of the input away.
# - You need [The multi-domain network](04_multi.ipynb), and to know what a gradient is.
# - It runs in half a minute on two cores, or four minutes from an empty cache.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
import numpy as np
import torch

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.doppler import DopplerStudy
from radarxai.progress import progress
from radarxai.results.claims import Claim
from radarxai.results.page import Page
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## The gradient of a score
#
# Raise one pixel by 0.01. If the score of the true class moves by 0.003, that pixel's saliency is 0.3. For
# all pixels at once, this is the size of the gradient of the class score $h$ with respect to the input $x$
# ([Simonyan, Vedaldi and Zisserman, 2013](../../book/references.md#methods)):
#
# $$\text{saliency}(f, t) = \left| \frac{\partial h}{\partial x(f, t)} \right|.$$
#
# It takes one backward pass, as in training, except that we stop at the input and leave the weights alone.
#
# We take each encoder of the multi-domain networks, with the head.

# %% tags=["nbval-ignore-output"]
from torch import nn

multi = study.multi()
channels = study.channels
target = multi.target
x = multi.inputs(study.parts()["clean"])  # the test maps: (recordings, channels, Doppler, time)

encoders = {  # of each representation, one for each seed
    name: [nn.Sequential(net.encoders[r], net.head) for net in multi.networks]
    for r, name in enumerate(channels)
}

# %% [markdown]
# One of them needs a **stand-in**. The paper's wrapped-phase encoder had learned something, and ours [has not](04_multi.ipynb), so its gradients would say nothing about the paper's.
# In its place we take the network that did learn from wrapped phase: trained alone, on finer maps and with augmentation.

# %% tags=["nbval-ignore-output"]
sharp = study.under(augment=True).at_size(min(2 * study.profile.size, 128))
patient = sharp.single(["Phase (W)"], recipe=study.profile.patient)  # empty if there is no phase

networks = encoders | {name: run.networks for name, run in patient.items()}
inputs = {name: x[:, [r]] for r, name in enumerate(channels)}
for name, run in patient.items():
    inputs[name] = run.inputs(sharp.parts()["clean"])

# %% [markdown]
# Here is the saliency of one recording, by hand and from the package.

# %%
from radarxai.doppler.saliency import saliency

m = channels.index("Magnitude")
one = torch.tensor(x[-1:, [m]], requires_grad=True)
networks["Magnitude"][0](one)[0, target[-1]].backward()
mine = one.grad.abs().numpy()

theirs = saliency(networks["Magnitude"][0], x[-1:, [m]], target[-1:])
np.testing.assert_allclose(mine, theirs, rtol=1e-5, atol=1e-8)

# %% tags=["hide-input", "nbval-ignore-output"]
span = plots.map_axes(study.recordings)
classes = study.recordings.classes
fig, axes = plots.figure(1, 3, height=2.4, sharey=True)
plots.draw_map(axes[0], x[-1, m], span, title=f"A recording of “{classes[target[-1]]}”, in dB")
plots.draw_map(axes[1], mine[0, 0], span, "linear", title="Saliency", cmap="magma")
plots.draw_map(
    axes[2], mine[0, 0] * x[-1, m], span, "linear", title="Saliency × input", cmap="magma"
)
page.figure(
    fig,
    "One recording under the magnitude encoder; brighter is more. Saliency says where a change would matter, which may be where there is nothing. Multiplying by the input leaves only what is there.",
    alt="A spectrogram, its speckled saliency map, and the product of the two.",
)

# %% [markdown]
# ## Fig. 4: the average for each class
#
# Single maps are speckled, so the paper averages them over each class of the test set, and blanks whatever
# lies below 25% of the maximum.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.saliency import class_average, outer_share

size = x.shape[2]


def of_every_seed(name):
    """(seeds, recordings, Doppler, time). The stand-in's finer pixels are added up."""
    maps = np.stack([saliency(network, inputs[name], target) for network in networks[name]])
    finer = maps.shape[-1] // size
    return maps.reshape(-1, len(target), size, finer, size, finer).sum(axis=(3, 5))


gradients = np.stack([of_every_seed(name) for name in progress(channels, "saliency")], axis=2)
average = class_average(gradients[0], target, threshold=0.25)  # (classes, channels, Doppler, time)

# %% tags=["hide-input", "nbval-ignore-output"]
shown = classes[:6]
fig, axes = plots.figure(
    len(channels),
    len(shown),
    height=0.7 + 1.15 * len(channels),
    sharex=True,
    sharey=True,
    squeeze=False,
)
for (r, c), ax in np.ndenumerate(axes):
    values = np.where(average[c, r] > 0, average[c, r], np.nan)
    image = plots.draw_map(
        ax, values, span, "linear", title="" if r else shown[c], cmap="magma_r", vmin=0, vmax=1
    )
for ax, name in zip(axes[:, 0], channels, strict=True):
    ax.set_ylabel(f"{name}\n{span.doppler_label}")
plots.colourbar(image, axes, "share of the panel's maximum", shrink=min(1, 2.5 / len(channels)))
page.figure(
    fig,
    "Class-average saliency of the first seed's networks, as in the paper's Fig. 4. White is below the 25% threshold. Phase (W) is the stand-in, trained alone.",
    alt="A grid of thresholded saliency maps with a row for each representation and a column for each class.",
)

# %% [markdown]
# Real, imaginary and magnitude spread far beyond the body's strong echoes, and unwrapped phase less so. **Wrapped phase is the surprise.** In the paper it covers the whole map. Our stand-in keeps closest to zero Doppler, and outlines where the person is, although
# our eyes find nothing in its input.
#
# The fine grid in these maps is not a finding. A 3 × 3 convolution with a stride of 2 reads some pixels four times and others once, and the gradient inherits the pattern.
#
# To see what the architecture does by itself, we
# also take the saliency of a network that has not been trained. And we take that of the wrapped-phase encoder that only memorised.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler.networks import SingleDomain

torch.manual_seed(seed)
blank = study.builder(SingleDomain, channels=1)().eval()
untrained = np.hstack(
    [saliency(blank, x[:, [r]], target) for r in progress(range(len(channels)), "untrained")]
)

if study.has_phase:
    w = channels.index("Phase (W)")
    memorised = np.stack([saliency(net, x[:, [w]], target) for net in encoders["Phase (W)"]])

# %% [markdown]
# ## From an impression to a number
#
# The paper reads its figure as follows: wrapped phase is salient everywhere, including the high speeds at the top and bottom, and magnitude and unwrapped phase are not. A threshold and a
# colour scale can make such things look larger or smaller, so we measure it. First we average the saliency of each Doppler row.

# %% tags=["nbval-ignore-output"]
curves = {name: gradients[:, :, r].mean(axis=(0, 1, 3)) for r, name in enumerate(channels)}
curves["untrained"] = untrained.mean(axis=(0, 1, 3))
if study.has_phase:
    curves["Phase (W), memorised"] = memorised.mean(axis=(0, 1, 2, 4))

near_zero = slice(size // 2 - 2, size // 2 + 2)  # the four rows round zero Doppler
middle = {name: curve[near_zero].mean() / curve.mean() for name, curve in curves.items()}

# %% tags=["hide-input", "nbval-ignore-output"]
rows = np.linspace(-span.band, span.band, x.shape[2], endpoint=False)
fig, ax = plots.figure(height=2.8)
looks = {name: plots.line_of(name) for name in channels}
looks["untrained"] = {"color": "#bbbbbb", "lw": 5, "zorder": 1}
if study.has_phase:
    looks["Phase (W), memorised"] = {"color": "#882255", "linestyle": ":"}
    rest = max(share for name, share in middle.items() if name != "Phase (W)")
    page.guard("wrapped phase is the most focused", middle["Phase (W)"] - rest, above=0)
    page.guard("the memoriser is not focused", middle["Phase (W), memorised"], below=1.5)
for name, by_row in curves.items():
    by_row = by_row.reshape(-1, 2).mean(axis=1)  # pairs of rows, which softens the stride's grid
    ax.plot(rows.reshape(-1, 2).mean(axis=1), by_row / by_row.mean(), label=name, **looks[name])
for side in (-1, 1):
    ax.axvspan(side * span.band / 2, side * span.band, color="#f0f0f0", zorder=0)
ax.set(
    xlabel=span.doppler_label,
    ylabel="saliency, relative to its mean",
    xlim=(-span.band, span.band),
    ylim=(0, None),
)
fig.legend(loc="outside upper center", ncols=4)
page.figure(
    fig,
    "Saliency against Doppler, over all times, recordings and seeds. The shaded rows are the outer half. Phase (W) is the stand-in again.",
    alt="Curves of average saliency against Doppler frequency, one for each representation.",
)

# %% [markdown]
# The stand-in, which has learned from wrapped phase, has a sharp peak at zero Doppler. The encoder that only memorised it follows the untrained network.
#
# The **outer share** is the part of a map's saliency that lies in the top quarter or the bottom quarter of the rows. An even spread gives one half.
# Those rows are quiet but not empty: feet, falls and hum reach them.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.doppler_claims import at_chance
from radarxai.results.statistics import gain, mean, proportion, tabulate

by_channel = np.moveaxis(outer_share(gradients), -1, 0)  # (channels, seeds, recordings)
outer = dict(zip(channels, by_channel, strict=True))

# %% [markdown]
# The paper's reading then makes two claims, which we can judge only on the stand-in.

# %% tags=["nbval-ignore-output"]
unlearnt = study.has_phase and at_chance(patient["Phase (W)"].correct(), multi)
conclusions = [
    Claim(
        f"saliency-wrapped-{word}",
        f"Wrapped phase attends to high speeds more than {name}, judged on a stand-in network "
        "trained alone with augmentation (difference in share of saliency)",
        gain(outer["Phase (W)"], outer[name]) if study.has_phase else None,
        paper="doppler",
        source="Fig. 4",
        untestable="the wrapped-phase network learned nothing" if unlearnt else "",
    )
    for word, name in [("magnitude", "Magnitude"), ("unwrapped", "Phase (U)")]
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(
    conclusions,
    "The paper's reading of Fig. 4, as differences in outer share. It gives no numbers to compare with.",
)
if study.has_phase:
    page.guard("wrapped phase is no further out than magnitude", conclusions[0].ours, below=0.03)
    page.guard("nor further out than unwrapped phase", conclusions[1].ours, below=0.03)

# %% [markdown]
# The stand-in attends to high speeds no more than the other two. So wrapped phase need not be salient everywhere. But the stand-in was trained differently from the paper's network, so this says nothing against the paper's own figure.
#
# Nor does a wide spread prove memorising: real and imaginary have one too, and they classify well.
#
# ## Does the network need what is salient?
#
# A gradient describes tiny changes. It does not say that the network *uses* a region. For that we must
# intervene. We give each recording the outer rows of another, drawn at random, and see how much accuracy
# each encoder loses. Then we do the same with the inner rows. Swapping is fairer than blanking, because the
# network still gets the kind of values that it knows.

# %% tags=["nbval-ignore-output"]
from radarxai.training import predict

strangers = np.random.default_rng(seed).permutation(len(target))


def swaps(own):
    inner = np.abs(np.linspace(-1, 1, own.shape[2]))[:, None] < 0.5
    return {
        "untouched": own,
        "outer swapped": np.where(inner, own, own[strangers]),
        "inner swapped": np.where(inner, own[strangers], own),
    }


# %% tags=["nbval-ignore-output"]
cells = {}
for name in progress(channels, "swaps"):
    cells[name, "outer share of saliency"] = mean(outer[name])
    for how, given in swaps(inputs[name]).items():
        said = np.stack([predict(network, given).argmax(axis=1) for network in networks[name]])
        cells[name, f"accuracy, {how}"] = proportion(said == target)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    tabulate(cells),
    "What saliency suggests, beside what happens when half of the rows are swapped.",
    save="doppler_saliency",
)
swapped = tabulate(cells).pivot(index="row", columns="column", values="ours")
cost = swapped["accuracy, untouched"] - swapped["accuracy, outer swapped"]
page.guard("no network needs the outer rows much", cost.max(), below=0.08)
page.guard("all need the inner rows", swapped["accuracy, inner swapped"].max(), below=0.35)
page.guard("much saliency lies outside", swapped["outer share of saliency"].min(), above=0.15)

# %% [markdown]
# **Every network spends a good part of its saliency on the outer rows, and none needs them much.** Swapping them costs little, while swapping the inner rows leaves the networks guessing. A region that looks alike in every recording can have large gradients and no
# effect. So saliency at high speeds does not show that a network is misled by them.
#
# ## What we found
#
# **A network that has learned from wrapped phase looks where the person is, and one that has only memorised it looks all over the map.**
#
# These are simulated recordings, and the network that learned is a stand-in, trained differently from the paper's.
#
# Saliency also does not say what a network needs. Every encoder is salient at high speeds, and hardly suffers when those rows are swapped. To learn what a network needs, change its input and watch the answer.
#
# That completes the paper. The [next chapter](07_choices.ipynb) turns to what it leaves unsaid.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Gradient times input
# :label: saliency-input
#
# *Implementation; easy; 10 minutes.*
#
# Write `product_share(saliency, x)`, the outer share of saliency × |input| for one (Doppler, time) map. Average it for each encoder, and for the untrained network. Does a
# small share now prove that the encoder has learned where to look?
# ```
#
# ```{solution-start} saliency-input
# :class: dropdown
# ```
#
# No. Wherever the input is nearly zero, so is the product, whatever the network has learned. For real, imaginary and magnitude,
# even the untrained network's share is far below one half. Much of what the product shows is the input.


# %%
def product_share(saliency, x):
    by_row = (saliency * np.abs(x)).sum(axis=1)
    quarter = len(by_row) // 4
    return 1 - by_row[quarter:-quarter].sum() / by_row.sum()


check("saliency-input", product_share)

# %% tags=["nbval-ignore-output"]
for r, name in enumerate(channels):
    shares = [np.mean([*map(product_share, g[:, r], x[:, r])]) for g in (gradients[0], untrained)]
    print(f"{name:10} trained {shares[0]:.2f}, untrained {shares[1]:.2f}")
    if not name.startswith("Phase"):
        page.guard("the untrained share is small too", shares[1], below=0.35)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The power of a threshold
# :label: saliency-threshold
#
# *Interpretation; medium; 10 minutes.*
#
# For thresholds of 10%, 25% and 50%, find the share of pixels in Fig. 4 that stay coloured, for each
# representation. Could you make the encoders look alike, or very different, by your choice?
# ```
#
# ```{solution-start} saliency-threshold
# :class: dropdown
# ```
#
# Yes. The coloured area shrinks many times over between 10% and 50%. It also depends on the single brightest pixel, which sets the
# maximum. The outer share needs neither.

# %% tags=["nbval-ignore-output"]
for threshold in (0.1, 0.25, 0.5):
    coloured = (class_average(gradients[0], target, threshold=threshold) > 0).mean(axis=(0, 2, 3))
    print(
        f"{threshold:.0%}:",
        ", ".join(f"{name} {share:.0%}" for name, share in zip(channels, coloured, strict=True)),
    )

# %% [markdown]
# ```{solution-end}
# ```
