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
#
# ```{admonition} In this chapter
# - You will rebuild Tables 3, 4 and 5, and learn why "at least one is right" needs
#   a control.
# - You need [The multi-domain network](04_multi.ipynb).
# - It runs in half a minute on two cores, or three minutes from an empty cache.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
doppler_data = None  # simulated; or the path of a Glasgow folder or a recordings archive
seed = 0
device = "auto"

# %% tags=["nbval-ignore-output"]
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from radarxai import plots
from radarxai.coursework import check
from radarxai.doppler.formats import REPRESENTATIONS
from radarxai.experiments.doppler import DopplerStudy
from radarxai.experiments.doppler_tables import accuracies, repeated_errors, right_alone
from radarxai.results.claims import Claim, table_claims
from radarxai.results.page import Page
from radarxai.results.statistics import gain, paired_tests, proportion, tabulate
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
    "The first seed's errors, in black, with one thin column for each recording. Black all the way down is a recording that fools every encoder. A lone black mark is an error that the others might outvote.",
    alt="A barcode of errors with a row for each representation and a column for each test recording, grouped by class.",
)


# %% [markdown]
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

# %% [markdown]
# Read the pale cells with care. An encoder that guesses makes many errors, scattered over all classes, so
# it shares few of them with anyone. Its mistakes are *different*, and that does not make it *useful*.
#
# Where the strong encoders agree on a wrong answer, the recording itself may be to blame.

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.doppler import Transform, doppler_time

hardest = np.argsort(-wrong.sum(axis=(0, 1)), kind="stable")[:4]
maps = doppler_time(study.recordings, Transform(128), index=study.split().test[hardest]).values
fig, axes = plots.figure(1, len(hardest), height=2.4, sharey=True)
for ax, i, values in zip(axes, hardest, maps, strict=True):
    said = np.bincount(predicted[..., i].ravel()).argmax()
    title = f"true: {classes[target[i]]}\nsaid: {classes[said]}"
    image = plots.draw_map(ax, values, plots.map_axes(study.recordings), title=title)
plots.colourbar(image, axes)
page.figure(
    fig,
    "The test recordings with the most wrong answers, over all encoders and seeds, and the commonest answer. Would you have done better?",
    alt="Spectrograms of the four hardest test recordings, with their true and predicted classes.",
)

# %% [markdown]
# ## The upper bound, and Table 4
#
# Suppose an oracle told us, for each recording, which encoder to believe. We would then be right whenever
# *any* of them is. The paper offers this as an indication of an upper bound, and finds 0.986. Its Table 4 counts the recordings
# that exactly one representation gets right.

# %% tags=["nbval-ignore-output"]
anyone = errors.any_correct(predicted, target)  # (seeds, recordings)
alone = errors.only_correct(predicted, target)  # (seeds, representations, recordings)

TABLE_4 = dict(zip([*REPRESENTATIONS, "Total"], [0, 4, 2, 4, 8, 18], strict=True))  # of 438
from_table = partial(table_claims, paper="doppler", out_of=438)
numbers4 = from_table(
    {name: [count / 438] for name, count in TABLE_4.items()},
    ["share"],
    right_alone(predicted, target) if study.has_phase else {},
    source="Table 4",
)
table4 = page.judge(numbers4)

# %% tags=["hide-input", "nbval-ignore-output"]
page.figure(
    plots.intervals(
        table4.assign(column="Only this representation is right"),
        label="share of the test recordings",
    ),
    "Table 4 as a picture.",
    alt="For each representation, the share of test recordings that it alone gets right, ours and published.",
)
page.table(
    table4.assign(
        **{
            "published, of 438": list(TABLE_4.values()),
            f"ours, of {len(target)}": (table4["ours"] * len(target)).round(1).astype(str),
        }
    ),
    "Table 4: recordings that only one representation gets right, as shares and as counts. Our counts are means over the seeds.",
    save="doppler_table4",
    claims=numbers4,
)

# %% [markdown]
# It is tempting to read these as knowledge that only one encoder has. But a die is also sometimes right when
# everyone else is wrong. As a control, we keep the magnitude encoder and replace the other four with dice.

# %% tags=["nbval-ignore-output"]
dice = np.random.default_rng(seed).integers(len(classes), size=(len(predicted), 4, len(target)))
magnitude = predicted[:, [study.channels.index("Magnitude")]]
with_dice = errors.any_correct(np.hstack([magnitude, dice]), target)

# %% tags=["hide-input", "nbval-ignore-output"]
bound = tabulate(
    {
        ("Magnitude alone", "at least one is right"): proportion(
            errors.any_correct(magnitude, target)
        ),
        ("Magnitude and four dice", "at least one is right"): proportion(with_dice),
        ("All five representations", "at least one is right"): proportion(anyone)
        if study.has_phase
        else None,
    }
)
page.table(
    bound,
    "The upper bound, and how much of it luck alone supplies. The paper has 0.920 in the first row and 0.986 in the last.",
    save="doppler_upper_bound",
)

# %% [markdown]
# No classifier could turn the dice's share into accuracy, since nothing tells it when a die is right. So the
# number is no forecast, and the authors themselves go on to a more modest one. The 0.986 is also a bound only for *choosing*
# an encoder: a sum of five wrong votes can still be right. The first exercise applies the dice to Table 4.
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

# %% tags=["nbval-ignore-output"]
meta = study.meta() if study.has_phase else {}
TABLE_5 = {  # as published
    "Confidence, Linear": [0.929],
    "Confidence, LeakyReLU": [0.938],
    "Embedding, Linear": [0.947],
    "Embedding, LeakyReLU": [0.941],
}
numbers5 = from_table(TABLE_5, ["clean"], accuracies(meta, ("clean",)), source="Table 5")
table5 = page.judge(numbers5)
base = {name: run.correct() for name, run in study.multi_formats().items()}

# %% tags=["hide-input", "nbval-ignore-output"]
baselines = tabulate(
    {
        (f"No meta classifier: {name}", "clean"): proportion(base[name])
        if study.has_phase
        else None
        for name in ("Polar (U)", "Magnitude")
    }
).assign(published=[0.938, 0.920])
page.figure(
    plots.intervals(pd.concat([table5, baselines]), label="test accuracy"),
    "Table 5 as a picture, above the two rows of Table 2 that it is meant to beat.",
    alt="Our accuracy with its interval and the published accuracy for four meta classifiers and two baselines.",
)
page.claims(numbers5, "Table 5: the four meta classifiers.", save="doppler_table5")

# %% [markdown]
# The step from 0.938 to 0.947 is four recordings. Even four wins and no loss would give McNemar's test a
# p-value of 0.125, so that step cannot be told from chance on this test set. The step from magnitude's 0.920
# is twelve recordings, which could be enough. Here are both for our networks.

# %% tags=["nbval-ignore-output"]
right = base | {name: run.correct() for name, run in meta.items()}
right |= {f"only {name}": alone[:, r] for r, name in enumerate(study.channels)}


def beats(better, worse):
    return gain(right[better], right[worse]) if study.has_phase else None


claim = partial(Claim, paper="doppler", source="Section 4.4")
conclusions = [
    claim(
        "meta-beats-polar",
        "A linear meta classifier on embeddings beats Polar (U)",
        beats("Embedding, Linear", "Polar (U)"),
        published=0.947 - 0.938,
    ),
    claim(
        "meta-beats-magnitude",
        "A linear meta classifier on embeddings beats magnitude",
        beats("Embedding, Linear", "Magnitude"),
        published=0.947 - 0.920,
    ),
    claim(
        "embeddings-beat-confidences",
        "Embeddings serve a linear meta classifier better than confidences",
        beats("Embedding, Linear", "Confidence, Linear"),
        published=0.947 - 0.929,
    ),
    claim(
        "phase-right-alone",
        "Unwrapped phase is right alone more often than magnitude",
        beats("only Phase (U)", "only Magnitude"),
        published=(8 - 2) / 438,
    ),
    claim(
        "errors-repeated",
        "Share of magnitude's errors that Imaginary repeats",
        repeated.get(("Imaginary", "Magnitude")),
        source="Table 3",
        published=0.514,
        rule="value",
        out_of=35,
    ),
    claim(
        "any-right",
        "Share that at least one representation gets right",
        proportion(anyone) if study.has_phase else None,
        published=0.986,
        rule="value",
        out_of=438,
    ),
]

# %% tags=["hide-input", "nbval-ignore-output"]
if study.has_phase:
    best = meta["Embedding, Linear"].correct()
    tests = {name: paired_tests(best, base[name]) for name in ("Polar (U)", "Magnitude")}
    tests = pd.concat(tests, names=["against"]).reset_index("against")
else:
    tests = tabulate({("Meta classifier against Polar (U) and magnitude", "gain"): None})
page.table(
    tests,
    "The linear meta classifier on embeddings, in paired tests for each seed.",
    save="doppler_paired_meta",
)
if study.has_phase:
    page.say(
        f"Against simply adding the votes of Polar (U), the meta classifier changes the accuracy by {gain(best, base['Polar (U)'])}."
    )
page.claims(
    conclusions,
    "The conclusions of Section 4.4. The first four are differences, and the last two are shares.",
)

# %% [markdown]
# ### Why a meta classifier can disappoint
#
# It learns whom to believe from the *training* recordings, which the encoders have already seen. An encoder
# that has memorised them looks reliable there, whatever it is worth on new ones.

# %% tags=["hide-input", "nbval-ignore-output"]
seen = multi["train"].argmax(axis=-1) == study.recordings.target[study.split().train, None]
trust = pd.DataFrame(
    {
        "encoder": study.channels,
        "accuracy that the meta classifier sees": seen.mean(axis=(0, 1)),
        "accuracy on the test set": 1 - wrong.mean(axis=(0, 2)),
    }
)
page.table(
    trust,
    "Each encoder alone, on its own training recordings and on new ones.",
    save="doppler_encoder_accuracy",
)

# %% [markdown]
# The wider the gap in a row, the more that encoder is over-trusted. The usual remedy is to fit the second
# stage on recordings that the first has not seen. That is the second exercise.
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
# Fit scikit-learn's `LogisticRegression` on the encoders' confidences, once on `multi["train"]` and once on
# `multi["validation"]`. These hold scores of (seeds, recordings, encoders, classes), so apply a softmax first. Their classes are `study.recordings.target` at the
# parts of `study.split()`. Compare the two on the test scores, `multi["clean"]`.
# ```
#
# ```{solution-start} errors-stacking
# :class: dropdown
# ```
#
# The second has half as many examples, but they show each encoder as it really is. Judge the gap by the paired difference, since the two intervals may well overlap.

# %% tags=["nbval-ignore-output"]
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression


def confidences(part, i):
    return softmax(multi[part][i], axis=-1).reshape(len(multi[part][i]), -1)


hits = {}
for part in ("train", "validation"):
    y = study.recordings.target[getattr(study.split(), part)]
    fits = [LogisticRegression().fit(confidences(part, i), y) for i in range(len(study.seeds))]
    hits[part] = np.array(
        [fit.predict(confidences("clean", i)) == target for i, fit in enumerate(fits)]
    )
    print(f"fitted on {part}: {proportion(hits[part])}")
print("difference:", gain(hits["validation"], hits["train"]))

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ## Summary
#
# - Table 3 counts shared mistakes and Table 4 lone successes. Guessing scores well on both, so both need
#   a control.
# - "At least one is right" bounds what choosing among encoders can reach, and the bound is loose.
# - A second stage that is fitted on the first stage's training data inherits its overconfidence.
# - We have seen *when* the encoders fail. The [next chapter](06_saliency.ipynb) asks *where they look*.
