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
# # One network for each format
#
# The plainest way to compare input formats is to train the same network on each and see which does best.
# That is the paper's first experiment (Section 4.2, Table 1). It found large gaps, even between formats
# that hold the same information: 0.815 for real and imaginary parts against 0.349 for magnitude and
# wrapped phase. Can a mere change of notation cost so much? We find that it can, and we find out why.
#
# ```{admonition} In this chapter
# - You will build and train the paper's network, rebuild Table 1, judge it by its pattern, and see how a large channel hides a small one.
# - You need [Input formats](02_formats.ipynb), and to have trained a network in PyTorch before.
# - It trains 39 small networks, in about three minutes on two cores. A second run loads them from the cache.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
import numpy as np
import pandas as pd
import torch
from torch import nn

from radarxai import plots
from radarxai.coursework import check
from radarxai.experiments.doppler import DopplerStudy
from radarxai.results.claims import Claim
from radarxai.results.page import Page
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## The network
#
# Five blocks each halve the height and the width. Two linear layers follow: one to an **embedding** of
# 128 numbers, and the **head**, which gives a **score** (or *logit*) for each class. Everything before the head is the
# **encoder**. Only its first convolution knows how many channels the format has. The paper calls a
# representation a *domain*, and a network with one encoder *single-domain*.

# %% tags=["hide-input"]
from radarxai.doppler.networks import WIDTHS, SingleDomain

page.figure(
    plots.single_domain_diagram(size=128, widths=WIDTHS, classes=6),
    "The network of the paper's Fig. 2, with sizes as channels × Doppler × time. C is 1, 2 or 4. The paper's text gives the flattened size, 512 × 4 × 4 = 8,192; the widths are our reading of it.",
    alt="A block diagram from the input through five shrinking convolution blocks to an embedding and six scores.",
    data="the paper's architecture",
)


# %%
def network(channels, classes, size=128, widths=(32, 64, 128, 256, 512)):
    layers = []
    for width in widths:
        layers += [nn.Conv2d(channels, width, 3, stride=2, padding=1, bias=False)]
        layers += [nn.BatchNorm2d(width), nn.LeakyReLU()]
        channels = width
        size = size // 2
    embedding = nn.Linear(channels * size * size, 128)
    return nn.Sequential(*layers, nn.Flatten(), embedding, nn.Linear(128, classes, bias=False))


for name, model in [("above", network(1, 6)), ("in the package", SingleDomain(1, 6))]:
    print(f"{sum(p.numel() for p in model.parameters()):,} parameters {name}")

# %% [markdown]
# The paper trains it for 50 epochs with Adam at a learning rate of $10^{-4}$, and halves the rate
# whenever progress (for us, in the validation loss) has stalled for more than four epochs. Dozens of such runs would take hours on a laptop, so the
# `laptop` profile shrinks the network and raises the rate.

# %% tags=["nbval-ignore-output"]
sizes = study.profile
split = study.split()
target = study.recordings.target

# %% tags=["hide-input", "nbval-ignore-output"]
page.say(
    f"This run uses {sizes.size} × {sizes.size} maps, block widths of {', '.join(map(str, sizes.widths))}, "
    f"and {sizes.single.epochs} epochs from a learning rate of {sizes.single.learning_rate:g}. The recordings are split at "
    f"random into {len(split.train)} for training, {len(split.validation)} for validation and {len(split.test)} for the test."
)

# %% [markdown]
# ## Training, once in full view
#
# Here is the whole procedure on magnitudes, cut short at three epochs.

# %% tags=["nbval-ignore-output"]
x = torch.tensor(np.abs(study.maps().values)[:, None])  # each map divided by its peak
y = torch.tensor(target)

# %% tags=["nbval-ignore-output"]
torch.manual_seed(seed)
model = network(1, len(study.recordings.classes), sizes.size, sizes.widths)
optimiser = torch.optim.Adam(model.parameters(), sizes.single.learning_rate)
scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.5, patience=4)

train = torch.tensor(split.train)
for epoch in range(1, 4):
    model.train()
    for batch in train[torch.randperm(len(train))].tensor_split(1 + len(train) // 32):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
        optimiser.step()
    with torch.no_grad():
        scores = model.eval()(x[split.validation])
        truth = y[split.validation]
    scheduler.step(nn.functional.cross_entropy(scores, truth))
    print(f"epoch {epoch}: validation accuracy {(scores.argmax(1) == truth).float().mean():.2f}")

# %% [markdown]
# `study.single` does the same to the last epoch, for each format and from several random starts
# (**seeds**). Nothing is chosen by looking at the test recordings.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.doppler_claims import TABLE_1

runs = study.single(list(TABLE_1))  # format -> its networks' scores and learning curves

# %% tags=["hide-input", "nbval-ignore-output"]
fig, (left, right) = plots.figure(1, 2, height=2.7)
for name in [
    name for name in ("Magnitude", "Rectangular", "Phase (U)", "Phase (W)") if name in runs
]:
    plots.seed_curves(left, runs[name]["train loss"], label=name, **plots.line_of(name))
    plots.seed_curves(right, runs[name]["validation accuracy"], label="_", **plots.line_of(name))
left.set(ylabel="training loss", ylim=(0, None))
right.set(ylabel="validation accuracy", ylim=(0, 1))
fig.legend(loc="outside upper center", ncols=4)
page.figure(
    fig,
    "Learning curves: the mean over the seeds, and their range.",
    alt="Training loss and validation accuracy against epoch for up to four formats.",
)
if study.has_phase:
    last_loss = runs["Phase (W)"]["train loss"][:, -1].mean()
    page.guard("wrapped phase fits its training set", last_loss, below=0.1)

# %% [markdown]
# Magnitude and the rectangular format learn within a few epochs, and unwrapped phase levels off lower. With wrapped phase the training loss falls to zero too, but the accuracy on other recordings never leaves chance.
# The network has **memorised** its training maps. That is easy, since each holds thousands of
# random numbers that no other map has.
#
# ## How sure is an accuracy?
#
# The paper's magnitude network got 375 of 438 test recordings right, which is 0.856. Another 438
# recordings would have given another number. The usual measure of that is a **95% interval**: a range
# built so that it holds the true accuracy in 95 experiments out of 100. Wilson's formula gives one for a share.

# %%
from radarxai.results.statistics import gain, proportion, tabulate, wilson

print(wilson(375 / 438, 438))

# %% [markdown]
# That is three percentage points either way, before we count the luck of training: another seed gives another
# network. Our intervals count both. `proportion` takes a table of right and wrong answers, with a row
# for each seed and a column for each recording. `run.correct()` is such a table. The interval adds
# the variance between its columns to that between its rows ([the method](../../book/claims.md)).
#
# ## Table 1
#
# Our data are not the paper's, so our accuracies need not be either. What should carry over is the table's **pattern**: which formats do well and which badly.
#
# The paper leaves several details open, and the pattern depends on them. We call one way of filling them in a **reading** of the paper, and use the reading that came nearest to its tables.
# We found it after the fact, on other simulated data, so this run is its test. [The part's last chapter](07_choices.ipynb) shows the others.
#
# We measure agreement by the **rank correlation**, which is 1 if two lists have the same order and near 0 if they are unrelated. A pattern counts as `seen` if its interval lies above 0.6, which a random order reaches less than one time in twenty.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.doppler_claims import beside, guesser, ordering, pattern_claims

table1 = beside(runs, TABLE_1)  # `proportion` of each format's right answers, and the paper's
chance = guesser(runs["Magnitude"]).correct().mean()  # always name the largest class
patterns = pattern_claims(runs, TABLE_1, "Table 1")

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.intervals(table1, label="test accuracy", line=chance, line_label="guessing"),
    "Table 1, ours and the paper's. Each format that holds wrapped phase fails in both.",
    alt="Our accuracy with its interval and the published accuracy for ten formats, clean and at 0 dB. They rise and fall together.",
)
page.table(table1, "The numbers behind the figure.", save="doppler_table1", fold=True)

# %% tags=["hide-input", "nbval-ignore-output"]
accuracy = table1.set_index(["row", "column"])["ours"]
page.guard("magnitude is well above chance at 0 dB", accuracy["Magnitude", "0 dB"], above=0.5)
if study.has_phase:
    page.say(
        f"Our ranking of the formats correlates with the paper's at {patterns[0].ours} on clean recordings, "
        f"and at {patterns[1].ours} at 0 dB."
    )
    for pattern in patterns:
        page.guard("the formats rank much as in the paper", pattern.ours, above=0.7)
    page.guard("wrapped phase stays at chance", accuracy["Phase (W)", "clean"], below=0.25)
    page.guard("Polar (W) fails", accuracy["Polar (W)", "clean"], below=0.6)
    page.guard("unwrapped phase works", accuracy["Phase (U)", "clean"], above=0.6)
    lead = accuracy["Magnitude", "clean"] - accuracy["Rectangular", "clean"]
    page.guard("magnitude leads on clean recordings", lead, above=0)
    behind = accuracy["Magnitude", "clean"] - accuracy["Polar (U)", "clean"]
    page.guard("unwrapped phase drags magnitude down", behind, above=0.1)
    apart = abs(accuracy["Polar (U)", "clean"] - accuracy["Phase (U)", "clean"])
    page.guard("Polar (U) scores what Phase (U) does", apart, below=0.07)

# %% [markdown]
# **The paper's pattern appears.** Magnitude leads, the rectangular formats follow closely, unwrapped phase comes next, and whatever holds wrapped phase fails. A wide interval means that the seeds disagreed.
#
# The paper also states several **orderings**: that one format beats another. We test each on the *paired* difference, recording by recording, which cancels the luck of having drawn easy or hard ones. An ordering is `seen` if its whole interval lies above zero, and `not seen` if the interval
# lies below zero, or holds zero and rules out half the published gap. Otherwise it is `inconclusive`.

# %% tags=["nbval-ignore-output"]
on_validation = {name: run["validation accuracy"][:, -1].mean() for name, run in runs.items()}
rival = max(list(runs)[1:], key=on_validation.get, default=None)  # the best of the others
contenders = runs | {"guessing": guesser(runs["Magnitude"])}


def beats(better, worse, key, text, **about):
    sides = contenders.get(better), contenders.get(worse)
    return ordering(key, text, *sides, source="Section 4.2", **about)


# %% [markdown]
# Three orderings are about magnitude and the rectangular format. Each comes with the gap in the paper's table.

# %% tags=["nbval-ignore-output"]
on_formats = [
    beats(
        "Magnitude",
        rival,
        "magnitude-best",
        "Magnitude is the best single-domain format (lead in accuracy over the next best)",
        published=0.856 - 0.833,
    ),
    beats(
        "Rectangular",
        "Polar (W)",
        "rectangular-beats-polar",
        "Rectangular beats Polar (W), which holds the same information (gain in accuracy)",
        published=0.815 - 0.349,
    ),
    beats(
        "Rectangular",
        "Magnitude",
        "rectangular-in-noise",
        "Rectangular beats magnitude at 0 dB in one encoder (gain in accuracy)",
        condition="0 dB",
        published=0.749 - 0.683,
    ),
]

# %% [markdown]
# Four are about the phase, alone or beside the magnitude.

# %% tags=["nbval-ignore-output"]
on_phase = [
    beats(
        "Phase (U)",
        "guessing",
        "unwrapped-beats-guessing",
        "Unwrapped phase alone beats guessing (gain in accuracy)",
        published=0.769 - 312 / 1752,
    ),
    beats(
        "Phase (U)",
        "Phase (W)",
        "unwrapped-beats-wrapped",
        "Unwrapped phase beats wrapped phase (gain in accuracy)",
        published=0.769 - 0.237,
    ),
    beats(
        "Magnitude",
        "Polar (W)",
        "wrapped-harms-single",
        "Wrapped phase harms magnitude in one encoder (loss of accuracy)",
        published=0.856 - 0.349,
    ),
    beats(
        "Magnitude",
        "Polar (U)",
        "unwrapped-harms-single",
        "Unwrapped phase harms magnitude in one encoder (loss of accuracy)",
        published=0.856 - 0.797,
    ),
]

# %% [markdown]
# The accuracy itself can be judged only on the paper's own recordings.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import ACTIVITIES

its_own_data = not study.recordings.simulated and study.recordings.classes == list(ACTIVITIES)
level = Claim(
    "magnitude-accuracy",
    "Accuracy of the magnitude network",
    proportion(runs["Magnitude"].correct()),
    paper="doppler",
    source="Table 1",
    published=0.856,
    rule="value",
    out_of=438,
    untestable="" if its_own_data else "published for other data",
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims([*patterns, *on_formats, *on_phase, level], "The claims of Section 4.2.")
if study.has_phase:
    *clean, in_noise = on_formats
    least = min(claim.ours.value for claim in clean + on_phase)
    page.guard("each clean ordering goes the paper's way", least, above=0)
    page.guard("rectangular has no clear lead in noise", in_noise.ours.low, below=0.02)

# %% [markdown]
# On clean recordings, each ordering goes the paper's way. Whether the rectangular format beats magnitude in noise stays open, because the magnitude networks differ so much from seed to seed.
#
# ## Why adding wrapped phase ruins the network
#
# Polar (W) contains the magnitude. The network could ignore the phase and do as well as ever, and yet it fails. The authors suggest that the two need different filters. We suspect something plainer: [the phase's values are far larger](02_formats.ipynb).
# The first convolution adds its channels up, and at the start its weights are all of about one size. So what it passes on is nearly all phase.
#
# If that is the cause, scaling the magnitude up must cure it. We train again, with each channel divided by its own root mean square (rms), and look at what the first block passes on.

# %% tags=["nbval-ignore-output"]
polar = {
    "as above": runs.get("Polar (W)"),
    "equal rms": study.under(scale="rms").single(["Polar (W)"]).get("Polar (W)"),
}
one = split.test[target[split.test] == target.max()][:1]  # a test recording: a fall


# %% tags=["nbval-ignore-output"]
def after_first_block(scale, run):
    """How strongly the first block of the first seed's network responds, at each place."""
    inputs = torch.tensor(run.inputs(study.under(scale=scale).maps(one)))
    with torch.no_grad():
        return run.networks[0].encoder[0](inputs)[0].norm(dim=0).numpy()


if study.has_phase:
    responses = {
        "as above": after_first_block("peak", polar["as above"]),
        "equal rms": after_first_block("rms", polar["equal rms"]),
    }

# %% tags=["hide-input", "nbval-ignore-output"]
if study.has_phase:
    fig, axes = plots.figure(1, 4, height=2.7, sharey=True)
    span = plots.map_axes(study.recordings)
    given = runs["Polar (W)"].inputs(study.maps(one))[0]
    for ax, values, title in zip(axes, given, ["Magnitude", "Phase (W)"], strict=False):
        image = plots.draw_map(ax, values, span, "signed", title=title, vmin=-np.pi, vmax=np.pi)
    fig.colorbar(image, ax=axes[:2], location="bottom", label="input, on one scale", aspect=30)
    for ax, (how, response) in zip(axes[2:], responses.items(), strict=True):
        title = f"First block,\n{how}"
        image = plots.draw_map(ax, response / response.max(), span, "linear", title=title, vmax=1)
    fig.colorbar(image, ax=axes[2:], location="bottom", label="share of the peak", aspect=30)
    page.figure(
        fig,
        "One fall in the format Polar (W). On the phase's scale the magnitude is a faint smudge, and the first block passes on noise. At equal rms it passes on the fall.",
        alt="Four maps: a faint magnitude, a loud random phase, a first-block response that is all speckle, and one in which the fall stands out.",
    )

# %% [markdown]
# Does the accuracy recover too?

# %% tags=["nbval-ignore-output"]
if study.has_phase:
    scaling = tabulate(
        {(how, "Polar (W)"): proportion(run.correct()) for how, run in polar.items()}
    )
    page.table(scaling, "Accuracy under the two scalings.", save="doppler_scaling")
    page.guard("equal rms cures most of it", scaling["ours"][1], above=0.78)

# %% [markdown]
# The cure works, with the same filters for both channels. **The format fails because of its units.** The large channel offers a quick way to a training loss of zero, by memorising. Once the loss is zero, nothing drives the network to use the small one.
#
# The same explains why Polar (U) scores what Phase (U) scores alone: [equal rms cures it too](07_choices.ipynb).
#
# ## Does unwrapped phase learn from the hum?
#
# The simulator's hum leaves [a large mark](02_formats.ipynb) in the unwrapped phase. We train on the same recordings without it.

# %% tags=["nbval-ignore-output"]
if doppler_data is None:
    quiet = study.on(study.simulated(hum=False)).single(["Phase (U)"])["Phase (U)"]
    without_hum = gain(quiet.correct(), runs["Phase (U)"].correct())
    page.say(f"Without the hum, the accuracy of Phase (U) changes by {without_hum}.")
    page.guard("the hum makes little difference", without_hum, above=-0.05, below=0.05)

# %% [markdown]
# It makes little difference. The network learns from the person.
#
# ## Does noise destroy the information, or is it just unfamiliar?
#
# A drop at 0 dB can have two causes. The noise may have buried the signature. Or the signature may still be there, and the network, which has only seen clean maps, takes a raised floor for motion. To tell them apart, we train on
# noisy recordings too.

# %% tags=["nbval-ignore-output"]
hardened = study.under(noisy_training=True).single(["Magnitude"])["Magnitude"]
lost = accuracy["Magnitude", "clean"] - hardened.correct("0 dB").mean()
page.say(
    f"At 0 dB, magnitude scores {proportion(runs['Magnitude'].correct('0 dB'))} if it was trained "
    f"on clean recordings, and {proportion(hardened.correct('0 dB'))} if it was trained at 0 dB."
)
page.guard("training in noise comes close to the clean accuracy", lost, below=0.05)

# %% [markdown]
# Training in noise brings the accuracy back to within a few points of the clean one. So the signature survives the noise, and the drop seems to come from the *change* of conditions. We tried this for magnitude alone.
#
# ## On measured data
#
# An accuracy hides which mistakes are made. A **confusion matrix** shows them: each row is a true class, and its cells say what the network took it for. We ran this chapter on the [measured Glasgow magnitudes](../../book/measured.md) too, and
# stored its tables.

# %% tags=["nbval-ignore-output"]
from sklearn.metrics import confusion_matrix

from radarxai.results.folder import kept_table

classes = study.recordings.classes
said = runs["Magnitude"]["clean"].argmax(axis=-1)  # (seeds, recordings)
shares = confusion_matrix(np.tile(target[split.test], len(said)), said.ravel(), normalize="true")
page.save(pd.DataFrame(shares).assign(true=classes), "doppler_confusion")
measured_shares = kept_table("glasgow-magnitude", "doppler_confusion").set_index("true").values

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 2, height=3.6)
plots.matrix(axes[0], shares, classes, title="This run", xlabel="predicted", ylabel="true")
plots.matrix(axes[1], measured_shares, ACTIVITIES, title="Measured", xlabel="predicted")
page.figure(
    fig,
    "The magnitude networks' answers on clean recordings, over all seeds. Picking up and drinking are the hard pair in both.",
    alt="Two confusion matrices with a strong diagonal. In both, the largest other cells lie between picking up and drinking.",
    data=f"left, {study.stamp.data}; right, measured: Glasgow magnitudes",
)
for matrix in (shares, measured_shares) if classes == list(ACTIVITIES) else ():
    pairs = np.triu(matrix + matrix.T, 1)
    hardest = pairs[3, 4] - np.sort(pairs, axis=None)[-2]
    page.guard("picking up and drinking are the hard pair", hardest, above=0)

# %% [markdown]
# The stored runs also give Table 1 on measured recordings.

# %% tags=["hide-input", "nbval-ignore-output"]
stored = {"Glasgow magnitudes": "glasgow-magnitude", "BumbleBee": "bumblebee"}
real = pd.concat(
    kept_table(run, "doppler_table1").query("column == 'clean'").assign(column=name)
    for name, run in stored.items()
).drop(columns="published")
page.table(
    real[real["row"].isin(["Magnitude", "Phase (W)", "Phase (U)", "Polar (W)", "Rectangular"])],
    "Table 1 on clean measured recordings. Guessing scores 0.18 on Glasgow, and 0.25 on BumbleBee.",
    data="measured",
)
bumblebee = real[real["column"] == "BumbleBee"].set_index("row")["ours"]
glasgow = real[real["column"] == "Glasgow magnitudes"].set_index("row")
page.guard("ours does as well as the paper's", glasgow["high"]["Magnitude"], above=0.856)
page.guard("wrapped phase drags it down", bumblebee["Magnitude"] - bumblebee["Polar (W)"], above=0)
page.guard("unwrapped phase leads there", bumblebee["Phase (U)"] - bumblebee["Magnitude"], above=0)

# %% [markdown]
# On the paper's own recordings, our magnitude network does as well as the paper's, which scores 0.856. (At [full size](../../book/performance.md#the-doppler-paper-at-full-size) ours scores less.) Those spectrograms have no phase.
#
# The BumbleBee recordings have one. They come from another radar and a much harder task, counting the people in a room. There too wrapped phase only guesses, and drags the magnitude down with it.
# But unwrapped phase scores above magnitude, so which format leads depends on the data.
#
# ## What we found
#
# **The formats rank as in the paper, and adding wrapped phase ruins a magnitude network because its values are so much larger.**
#
# On simulated recordings, clean and in noise, magnitude and the rectangular formats lead, unwrapped phase comes next, and wrapped phase is last. Given magnitude and wrapped phase together, the network memorises the phase.
# Scaling the two alike cures most of that.
#
# Trained in noise, magnitude wins back most of its drop at 0 dB. And on the measured BumbleBee recordings unwrapped phase leads, so the order at the top depends on the data.
#
# The paper has another cure for channels that compete. The [next chapter](04_multi.ipynb) gives each an encoder of its own.
#
# ## Exercises

# %% [markdown]
# ```{exercise} How large a test set?
# :label: single-size
#
# *Derivation; easy; 5 minutes.*
#
# Near an accuracy of 0.85, how many test recordings make the 95% interval as narrow as ±0.01? The
# half-width is about $1.96\sqrt{0.85 \cdot 0.15 / N}$.
#
# Set `needed` to that number.
# ```
#
# ```{solution-start} single-size
# :class: dropdown
# ```
#
# Nearly three times the whole Glasgow data set.

# %%
needed = round(1.96**2 * 0.85 * 0.15 / 0.01**2)
check("single-size", needed)

# %%
print(f"{needed:,} recordings: {wilson(0.85, needed)}")


# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Your own confusion matrix
# :label: single-confusion
#
# *Implementation; easy; 10 minutes.*
#
# Write `confusion_shares(truth, said, classes)` for two arrays of class numbers and the number of classes. Row $i$, column $j$ is the share of class $i$ that was taken for $j$. What would the diagonal
# mean if you scaled the columns instead?
# ```
#
# ```{solution-start} single-confusion
# :class: dropdown
# ```
#
# By rows, the diagonal is each class's *recall*: how many falls are noticed. By columns it is the *precision*: how many alarms are falls. Only the second depends on how rare falls are.


# %%
def confusion_shares(truth, said, classes):
    counts = np.zeros((classes, classes))
    np.add.at(counts, (truth, said), 1)
    return counts / counts.sum(axis=1, keepdims=True)


check("single-confusion", confusion_shares)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} One run is an anecdote
# :label: single-seeds
#
# *Interpretation; medium; 10 minutes.*
#
# The paper's Table 1 reports one run for each format, and the authors note that chance plays a part in each. Pretend that
# you had one run too: for each seed alone, list the three best
# formats. Would you have written the same conclusion each time?
# ```
#
# ```{solution-start} single-seeds
# :class: dropdown
# ```
#
# Not for second place. Real, imaginary and rectangular have overlapping intervals, and change places from seed to seed. A gap deserves an explanation
# only if the interval of the paired difference excludes zero.

# %% tags=["nbval-ignore-output"]
for i in range(len(study.seeds)):
    alone = pd.Series({name: run.correct()[i].mean() for name, run in runs.items()})
    print(alone.nlargest(3).round(3).to_dict())

# %% [markdown]
# ```{solution-end}
# ```
