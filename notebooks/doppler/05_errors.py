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
# # Shared errors and the meta classifier
#
# Five advisers are worth more than one only if they make different mistakes. So the paper's Section 4.4
# looks at *which* recordings each representation gets wrong. It finds that for 432 of 438 at least one is
# right, and trains a small **meta classifier** to pick out that one. The result is its best accuracy, **0.947**.
# Does learning whom to believe really beat adding up the votes?
#
# ```{admonition} In this chapter
# - You will rebuild Tables 3, 4 and 5, learn why "at least one is right" needs a control, and give the meta classifier a fair trial.
# - You need [The multi-domain network](04_multi.ipynb).
# - It runs in half a minute on two cores, or two minutes from an empty cache.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
from itertools import product

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.doppler.formats import REPRESENTATIONS
from radarxai.experiments.doppler import DopplerStudy
from radarxai.experiments.doppler_tables import repeated_errors, right_alone
from radarxai.results.claims import Claim
from radarxai.results.page import Page
from radarxai.results.statistics import gain, proportion, tabulate
from radarxai.settings import Settings

settings = Settings(profile=profile, seed=seed, device=device, doppler_data=doppler_data)
study = DopplerStudy(settings)
page = Page(study.stamp)

# %% [markdown]
# ## Who is wrong where?
#
# We ask each encoder of the multi-domain network alone, and keep its answer for every test recording.

# %% tags=["nbval-ignore-output"]
multi = study.multi()
target = multi.target
predicted = multi["clean"].argmax(axis=-1).swapaxes(1, 2)  # (seeds, representations, recordings)
wrong = predicted != target

# %% tags=["hide-input", "nbval-ignore-output"]
classes = study.recordings.classes
order = np.lexsort([*wrong[0, ::-1], target])  # by class, then by who is wrong
fig, ax = plots.figure(height=1.0 + 0.25 * len(study.channels))
ax.imshow(
    wrong[0][:, order], aspect="auto", cmap="Greys", vmin=-0.08, vmax=1.2, interpolation="nearest"
)
edges = np.concatenate([[0], np.cumsum(np.bincount(target))]) - 0.5
ax.vlines(edges[1:-1], -0.5, len(study.channels) - 0.5, color="#D55E00", lw=1)
ax.hlines(np.arange(1, len(study.channels)) - 0.5, edges[0], edges[-1], color="white", lw=2)
ax.set_xticks((edges[1:] + edges[:-1]) / 2, classes, rotation=0 if len(classes) <= 6 else 90)
ax.set_yticks(range(len(study.channels)), study.channels)
ax.set_xlabel("test recordings, sorted by class")
page.figure(
    fig,
    "The first seed's errors, in black, with one thin column for each recording. Black all the way down is a recording that fools every encoder.",
    alt="A barcode of errors with a row for each representation and a column for each test recording, grouped by class.",
)


# %% [markdown]
# Wrapped phase is wrong on most recordings. The other encoders' errors overlap only in part, so few columns are black all the way down.
#
# ## Table 3: the same mistake twice
#
# For two representations, the paper counts the recordings on which both name the *same wrong class*, and
# divides by the number of errors of the one in the **column**. Magnitude made 35 errors there, and the
# imaginary part repeated 18 of them, so that cell is 18/35 = 0.514.


# %%
def shared_errors(predicted, target):
    """(representations, recordings) -> counts, (representations, representations)."""
    return np.array([[np.sum((a == b) & (b != target)) for b in predicted] for a in predicted])


# %% [markdown]
# The counts are symmetric, although the shares are not. That gives us a check on our reading of the
# table: multiplying the published shares by their columns' error counts must give whole numbers, up to rounding,
# that are equal on both sides of the diagonal.

# %%
TABLE_3 = np.array(  # as published
    [
        [1.000, 0.478, 0.429, 0.065, 0.278],
        [0.468, 1.000, 0.514, 0.054, 0.204],
        [0.319, 0.391, 1.000, 0.030, 0.185],
        [0.234, 0.196, 0.143, 1.000, 0.111],
        [0.319, 0.239, 0.286, 0.036, 1.000],
    ]
)
TABLE_3_ERRORS = np.array([47, 46, 35, 168, 54])  # of each column
print(pd.DataFrame(TABLE_3 * TABLE_3_ERRORS, REPRESENTATIONS, REPRESENTATIONS).round(1))

# %% [markdown]
# They are whole and symmetric, to within 0.1. Now we count the same for our encoders.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import errors

counts = errors.shared_errors(predicted, target)  # for every seed at once
assert np.array_equal(counts[0], shared_errors(predicted[0], target))
counts = pd.DataFrame(counts.mean(axis=0), study.channels, study.channels)
counts = counts.reindex(index=REPRESENTATIONS, columns=REPRESENTATIONS)
shares = counts / np.diag(counts)
repeated = repeated_errors(predicted, target) if study.has_phase else {}  # with intervals

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 2, height=3.7)
for ax, values, totals, title in [
    (axes[0], TABLE_3, TABLE_3_ERRORS, "Published"),
    (axes[1], shares.to_numpy(), np.diag(counts), "Ours"),
]:
    plots.matrix(ax, values, REPRESENTATIONS, title=title, xlabel="errors of (how many)")
    ax.set_xticklabels(
        [
            name if np.isnan(n) else f"{name} ({n:.0f})"
            for name, n in zip(REPRESENTATIONS, totals, strict=True)
        ]
    )
axes[0].set_ylabel("share repeated by")
page.figure(
    fig,
    f"Table 3: the share of the column's errors that the row repeats. Ours are means over the seeds, on {len(target)} test recordings; the paper has 438.",
    alt="Two five-by-five shaded tables of shared errors, the published one and ours.",
)

# %% tags=["hide-input", "nbval-ignore-output"]
table3 = tabulate({at: repeated.get(at) for at in product(REPRESENTATIONS, repeat=2)}).assign(
    published=TABLE_3.ravel()
)
table3 = table3[table3["row"] != table3["column"]].rename(
    columns={"row": "repeated by", "column": "errors of"}
)
page.table(
    table3.sort_values("errors of", kind="stable")[
        ["errors of", "repeated by", "published", "ours", "low", "high"]
    ],
    "Table 3 with Wilson intervals, for one network's number of errors.",
    save="doppler_table3",
    fold=True,
)
if study.has_phase:
    page.guard("magnitude's errors are repeated", shares["Magnitude"]["Imaginary"], above=0.2)
    page.guard("wrapped phase's are not", shares["Phase (W)"]["Magnitude"], below=0.06)

# %% [markdown]
# Most of our shares are lower than the paper's. Real and imaginary repeat many of magnitude's errors, and hardly anyone repeats those of wrapped phase. An encoder that guesses
# scatters its errors over all classes. So its mistakes are different, but that does not make it useful.
#
# Where the strong encoders agree on a wrong answer, the recording itself may be to blame. We pick the four with the most wrong answers.

# %% tags=["nbval-ignore-output"]
from radarxai.doppler import Transform, doppler_time

hardest = np.argsort(-wrong.sum(axis=(0, 1)), kind="stable")[:4]
maps = doppler_time(study.recordings, Transform(128), index=study.split().test[hardest]).values
commonest = [np.bincount(predicted[..., i].ravel()).argmax() for i in hardest]

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, len(hardest), height=2.4, sharey=True)
for ax, i, said, values in zip(axes, hardest, commonest, maps, strict=True):
    title = f"true: {classes[target[i]]}\nsaid: {classes[said]}"
    image = plots.draw_map(ax, values, plots.map_axes(study.recordings), title=title)
plots.colourbar(image, axes)
page.figure(
    fig,
    "The test recordings with the most wrong answers, over all encoders and seeds, and the commonest answer.",
    alt="Spectrograms of the four hardest test recordings, with their true and predicted classes.",
)
fast = [classes[target[i]] in ("walking", "falling") for i in hardest]
page.guard("the hardest are mostly slow activities", np.mean(fast), below=0.5)

# %% [markdown]
# These are mostly slow activities, which lean towards the radar and straighten again. Their maps look alike to the eye too.
#
# ## The upper bound, and Table 4
#
# Suppose an oracle told us, for each recording, which encoder to believe. We would then be right whenever
# *any* of them is. The paper offers this as an indication of an upper bound, and finds 0.986. Its Table 4 counts the recordings
# that exactly one representation gets right.

# %% tags=["nbval-ignore-output"]
anyone = errors.any_correct(predicted, target)  # (seeds, recordings)
alone = errors.only_correct(predicted, target)  # (seeds, representations, recordings)

TABLE_4 = dict(zip([*REPRESENTATIONS, "Total"], [0, 4, 2, 4, 8, 18], strict=True))  # of 438
lone = right_alone(predicted, target) if study.has_phase else {}
table4 = tabulate({(name, "share"): lone.get((name, "share")) for name in TABLE_4})
table4["published"] = np.array(list(TABLE_4.values())) / 438

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.intervals(
        table4.assign(column="Only this representation is right"),
        label="share of the test recordings",
    ),
    "Table 4. As in the paper, each representation is the only one right on a few recordings in a hundred at most.",
    alt="For each representation, the share of test recordings that it alone gets right, ours and published.",
)
page.table(table4, "The numbers behind the figure.", save="doppler_table4", fold=True)
if study.has_phase:
    page.guard(
        "few recordings have one right answer only", alone.mean(axis=(0, 2)).max(), below=0.03
    )

# %% [markdown]
# It is tempting to read these as knowledge that only one encoder has. But a die is also sometimes right when
# everyone else is wrong. As a control, we keep the magnitude encoder and replace the other four with dice.

# %% tags=["nbval-ignore-output"]
dice = np.random.default_rng(seed).integers(len(classes), size=(len(predicted), 4, len(target)))
magnitude = predicted[:, [study.channels.index("Magnitude")]]
with_dice = errors.any_correct(np.hstack([magnitude, dice]), target)
oracles = {
    "Magnitude alone": proportion(errors.any_correct(magnitude, target)),
    "Magnitude and four dice": proportion(with_dice),
    "All five representations": proportion(anyone) if study.has_phase else None,
}
bound = tabulate({(name, "at least one is right"): share for name, share in oracles.items()})

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    bound,
    "The upper bound, and how much of it luck alone supplies. The paper has 0.920 in the first row and 0.986 in the last.",
    save="doppler_upper_bound",
)
by_luck = (bound["ours"][1] - bound["ours"][0]) / (1 - bound["ours"][0])
page.guard("the dice rescue about half of the errors", by_luck, above=0.3, below=0.75)
if study.has_phase:
    page.guard("few recordings fool every encoder", anyone.mean(), above=0.95)

# %% [markdown]
# Four dice rescue about half of magnitude's errors. No classifier could turn that into accuracy, since nothing tells it when a die is right. So the
# upper bound promises more than can be had, and the authors themselves go on to a more modest number. The first exercise applies the dice to Table 4.
#
# ## Table 5: learning whom to believe
#
# The meta classifier is a small network on top of the frozen encoders: two hidden layers of 64 units,
# trained for ten epochs on the same training recordings. The paper tries two inputs, with and without a
# LeakyReLU between the layers. Without it, the layers collapse into one linear map. The inputs are:
#
# - the **confidences**: each encoder's class scores, which we pass through a softmax (5 × 6 numbers);
# - the **embeddings** (5 × 128 numbers).

# %%
from radarxai.doppler.networks import meta_classifier

print(meta_classifier(5 * 128, 6, leaky=True))

# %% [markdown]
# It learns whom to believe from the *training* recordings, which the encoders have already seen. So before we judge it, let us see what it sees.

# %% tags=["nbval-ignore-output"]
split = study.split()
y_train, y_validation, _ = (study.recordings.target[part] for part in split)
on_training = multi.scores(study.parts()["train"])  # (seeds, recordings, encoders, classes)
trust = pd.DataFrame(
    {
        "on its training set": (on_training.argmax(axis=-1) == y_train[:, None]).mean(axis=(0, 1)),
        "on validation": (multi["validation"].argmax(-1) == y_validation[:, None]).mean((0, 1)),
    },
    index=pd.Index(study.channels, name="encoder"),
)

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    trust.reset_index(), "The accuracy of each encoder alone.", save="doppler_encoder_accuracy"
)
if study.has_phase:
    page.guard("wrapped phase looks good in training", np.ptp(trust.loc["Phase (W)"]), above=0.3)
    strong = trust["on its training set"][["Real", "Imaginary", "Magnitude"]]
    page.guard("the strong encoders are nearly perfect in training", strong.min(), above=0.95)

# %% [markdown]
# Our wrapped-phase encoder has memorised much of its training set, so there it looks reliable. The paper's had learned something real. For a fair trial, we therefore also train the meta classifier without any encoder that only guesses on the validation set.

# %% tags=["nbval-ignore-output"]
from radarxai.experiments.doppler_claims import at_chance, beside, ordering

useful = tuple(
    name for name, right in trust["on validation"].items() if not at_chance(right, multi)
)
TABLE_5 = {  # as published
    "Confidence, Linear": (0.929,),
    "Confidence, LeakyReLU": (0.938,),
    "Embedding, Linear": (0.947,),
    "Embedding, LeakyReLU": (0.941,),
}
meta = study.meta(study.channels) if study.has_phase else {}
fair = study.meta(useful or study.channels) if study.has_phase else {}

# %% [markdown]
# The mark to beat is the plain sum of votes from the last chapter.

# %% tags=["nbval-ignore-output"]
votes = multi.formats()
table5 = beside(meta, TABLE_5)
fair_table5 = beside(fair, TABLE_5)
summed = beside(votes, {"Polar (U)": (0.938,), "Magnitude": (0.920,)})

# %% tags=["hide-input", "nbval-ignore-output"]
page.save(table5, "doppler_table5")
baselines = summed.assign(row="No meta classifier: " + summed["row"])
trials = pd.concat(
    pd.concat([table, baselines]).assign(column=title)
    for title, table in [
        ("All five encoders", table5),
        ("Those that learned", fair_table5),
    ]
)
page.figure(
    plots.intervals(trials, label="test accuracy"),
    "Table 5, above the two rows of Table 2 that it is meant to beat. Those two and the published values are the same in both panels.",
    alt="Our accuracy with its interval and the published accuracy for four meta classifiers and two baselines, with and without the encoder that guesses.",
)
page.table(trials, "The numbers behind the figure.", save="doppler_meta", fold=True)

# %% [markdown]
# None of our meta classifiers gains on Polar (U). We take the paper's best, the linear one on embeddings, and compare it recording by recording.

# %% tags=["nbval-ignore-output"]
best = "Embedding, Linear"  # the paper's best
if fair:
    relief = gain(fair[best].correct(), meta[best].correct())
    over_votes = gain(fair[best].correct(), votes["Polar (U)"].correct())

# %% tags=["hide-input", "nbval-ignore-output"]
if fair:
    top = max(table5["ours"].max(), fair_table5["ours"].max())
    page.guard("no meta classifier is clearly ahead", top - summed["ours"][0], below=0.015)
    page.say(f"Leaving out the encoder that guesses changes the accuracy by {relief}.")
    page.say(f"It then differs from the plain votes of Polar (U) by {over_votes}.")
    page.guard("leaving it out helps", relief, above=0)
    page.guard("the meta classifier gains nothing to speak of", over_votes, below=0.012)

# %% [markdown]
# Leaving out wrapped phase helps this variant. But **even in the fair trial, we find no gain over adding two votes,** though a test of this size cannot exclude the paper's.
#
# One possible cause: the three strong encoders are nearly perfect on their training set, so the meta classifier rarely sees the errors that it is meant to mend. The second exercise fits it on recordings that they have not seen.
#
# The paper's own evidence is thin here. Its step from 0.938 to 0.947 is four recordings, for the best of four variants. Even four wins and no loss would give McNemar's test a p-value of 0.125.
#
# We record that claim, and the one from Table 4: that unwrapped phase is right alone more often than magnitude.

# %% tags=["nbval-ignore-output"]
only = dict(zip(study.channels, alone.swapaxes(0, 1), strict=True))
conclusions = [
    ordering(
        "meta-beats-polar",
        "A linear meta classifier on the embeddings of the encoders that learned beats Polar (U) (gain in accuracy)",
        better=fair.get(best),
        worse=votes.get("Polar (U)"),
        published=0.947 - 0.938,
        source="Section 4.4",
    ),
    Claim(
        "phase-right-alone",
        "Unwrapped phase is the only right encoder more often than magnitude is (difference in share of recordings)",
        gain(only["Phase (U)"], only["Magnitude"]) if study.has_phase else None,
        paper="doppler",
        source="Section 4.4",
        published=(8 - 2) / 438,
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
page.claims(conclusions, "The claims of Section 4.4. The first is from the fair trial.")
if study.has_phase:
    page.guard("unwrapped phase has no clear lead", conclusions[1].ours.low, below=0)

# %% [markdown]
# The paper's lead for unwrapped phase in Table 4 does not appear for us either.
#
# ## What we found
#
# **On simulated recordings, a meta classifier does no better than adding the votes of magnitude and unwrapped phase.**
#
# Our test is too small to rule out a gain as small as the paper's. The encoders' errors overlap, though mostly less than the paper's, and at least one encoder is nearly always right. But that promises more than a classifier can collect, since dice supply much of it.
#
# We have seen *when* the encoders fail. The [next chapter](06_saliency.ipynb) asks *where they look*.
#
# ## Exercises

# %% [markdown]
# ```{exercise} Better than a die?
# :label: errors-dice
#
# *Derivation; medium; 10 minutes.*
#
# In the paper, 6 recordings fool all five encoders. If a representation is right alone on $k$ more, the other
# four all fail on $6 + k$. How many of those would a six-sided die get right in its place? Write `die_matches(k)`, the chance that
# it does at least as well, and apply it to the published Table 4.
# ```
#
# ```{solution-start} errors-dice
# :class: dropdown
# ```
#
# The count is binomial, with $6 + k$ throws and a chance of 1/6. The paper's main entry, the eight of
# unwrapped phase, passes this control with ease. A die might have matched any of the others.

# %%
from scipy.stats import binom


def die_matches(k):
    return binom.sf(k - 1, 6 + k, 1 / 6)


check("errors-dice", die_matches)

# %%
for name in REPRESENTATIONS:
    k = TABLE_4[name]
    print(f"{name:10} has {k}; a die expects {(6 + k) / 6:.1f}; p = {die_matches(k):.3f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Fit it on unseen recordings
# :label: errors-stacking
#
# *Implementation; hard; 20 minutes.*
#
# Fit scikit-learn's `LogisticRegression` on the encoders' confidences, once on `on_training` with `y_train`, and once on `multi["validation"]` with `y_validation`.
# These hold scores of (seeds, recordings, encoders, classes), so apply a softmax first. Compare the two on the test scores, `multi["clean"]`.
# ```
#
# ```{solution-start} errors-stacking
# :class: dropdown
# ```
#
# The second has half as many examples, but they show each encoder as it really is. Here that makes little difference: judge it by the paired difference in the last line.

# %% tags=["nbval-ignore-output"]
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression


def confidences(scores):
    return softmax(scores, axis=-1).reshape(len(scores), -1)


def stacked(scores, y):
    fits = [LogisticRegression().fit(confidences(of_seed), y) for of_seed in scores]
    tests = map(confidences, multi["clean"])
    return np.array([fit.predict(x) == target for fit, x in zip(fits, tests, strict=True)])


seen = stacked(on_training, y_train)
unseen = stacked(multi["validation"], y_validation)
print(f"fitted on training: {proportion(seen)}\nfitted on validation: {proportion(unseen)}")
print("difference:", gain(unseen, seen))
page.guard("it makes little difference", gain(unseen, seen), above=-0.04, below=0.04)

# %% [markdown]
# ```{solution-end}
# ```
