# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # TCAV from scratch
#
# A saliency map marks the pixels that most affect a network's output, so it says *where* the network looked. On a radar map the answer is “at the echo”, which helps nobody. An engineer wants to know
# *what about* the echo mattered: its brightness, or its depth? **Testing with concept activation vectors**, or TCAV
# ([Kim et al.](../../book/references.md#methods)), answers such questions about any concept of which you can give examples.
#
# It is easy to run and easy to misread. So we build it first on a toy, where we know the right answer.
#
# ```{admonition} In this chapter
# - You will build TCAV (the paper's Section 2.1, Eq. 1 and 2), watch its usual significance test approve of nonsense, and
#   build a test that does not.
# - You need gradients and linear classifiers, and no radar.
# - It trains nothing and runs in half a minute.
# ```

# %% tags=["parameters"]
profile = "laptop"  # "smoke" runs fewer trials
seed = 0

# %%
import numpy as np
import pandas as pd
import torch
from torch import nn

from radarxai import plots
from radarxai.coursework import check
from radarxai.progress import progress
from radarxai.results.page import Page, Stamp

page = Page(Stamp("a toy", profile, seed))


# %% [markdown]
# ## A network with nothing to hide
#
# Cut a network in two at some layer. The first half turns an input $x$ into that layer's **activations**, $\mathbf{a}(x)$. The second half, $h$, turns
# those into a class's **logit**: the larger it is, the more the network believes in that class. In our toy the layer has 30 channels, and we invent the activations directly. Channel 1 responds to
# how deep an echo is, channel 2 to how bright, and the other 28 to things that do not interest us. The logit for “car” rises with depth.
# Brightness matters a little, in that either extreme counts against a car.


# %%
def h(a):
    return 3 * torch.tanh(0.6 * a[:, 0] - 0.1 * a[:, 1] ** 2)


def examples(count, rng, depth=0.0, brightness=0.0):
    a = rng.normal(size=(count, 30))
    a[:, :2] += [depth, brightness]
    return a


rng = np.random.default_rng(seed)
deep = examples(50, rng, depth=2.5)
bright = examples(50, rng, brightness=2.5)
pool = examples(500, rng)
cars = examples(100, rng, depth=1.0)

# %% [markdown]
# TCAV needs three kinds of data: examples of a **concept**, a **pool** of random examples to contrast them with, and **inputs** of the
# class that we want to explain.
#
# ## Step 1: a concept is a direction
#
# Train a linear classifier to tell the concept's activations from a random set's. Its weight vector points from “random” towards the
# concept. Scaled to length 1, it is the **concept activation vector**, or CAV.

# %%
from sklearn.linear_model import RidgeClassifier


def cav(concept, random):
    a = np.concatenate([concept, random])
    is_concept = np.arange(len(a)) < len(concept)
    weights = RidgeClassifier(alpha=a.var(axis=0).sum()).fit(a, is_concept).coef_.ravel()
    return weights / np.linalg.norm(weights)


cavs = {"deep": cav(deep, pool[:50]), "bright": cav(bright, pool[:50])}
for name, v in cavs.items():
    print(f"{name}: {v[0]:+.2f} along channel 1, {v[1]:+.2f} along channel 2")

# %% [markdown]
# ## Step 2: does the logit rise in that direction?
#
# Take a car, and nudge its activations a little way along the CAV $\mathbf{v}$. If a step of 0.01 raises its logit by 0.012, its **sensitivity** to
# the concept is 1.2. That is a directional derivative, so it is the gradient's inner product with $\mathbf{v}$ (Eq. 1):
#
# $$ \begin{aligned} S(x) &= \lim_{\epsilon \to 0} \frac{h(\mathbf{a}(x) + \epsilon \mathbf{v}) - h(\mathbf{a}(x))}{\epsilon} \\ &= \nabla h(\mathbf{a}(x)) \cdot \mathbf{v}. \end{aligned} $$

# %%
a = torch.tensor(cars, requires_grad=True)
gradients = torch.autograd.grad(h(a).sum(), a)[0].numpy()  # (cars, channels)
sensitivities = {name: gradients @ v for name, v in cavs.items()}

nudged = (h(a + 1e-6 * torch.tensor(cavs["deep"])) - h(a)).detach().numpy() / 1e-6
np.testing.assert_allclose(nudged, sensitivities["deep"], atol=1e-4)  # nudging gives the same

# %% tags=["hide-input"]
shades = {"deep": "#882255", "bright": "#44AA99"}
fig, (left, right) = plots.figure(1, 2, height=3.6, sharex=True, sharey=True)
left.scatter(*pool[:50, :2].T, s=10, color="#999999", label="random")
for name, points in {"deep": deep, "bright": bright}.items():
    left.scatter(*points[:, :2].T, s=10, color=shades[name], label=name)
    for ax, start in [(left, np.zeros(2)), (right, np.array([-2.6, -2.6]))]:
        ax.arrow(
            *start,
            *(1.9 * cavs[name][:2]),
            width=0.07,
            fc=shades[name],
            ec="white",
            lw=0.5,
            zorder=3,
        )
left.legend(loc="upper right", handletextpad=0)
grid = np.stack(np.meshgrid(*[np.linspace(-3, 5, 80)] * 2), axis=-1)
height = h(torch.tensor(grid.reshape(-1, 2))).reshape(80, 80)
plots.colourbar(
    right.contourf(*grid.T.swapaxes(1, 2), height, 12, cmap="Greys_r", vmin=-9, vmax=3),
    right,
    "logit for “car”",
)
right.quiver(*cars[:40, :2].T, *gradients[:40, :2].T, angles="xy", scale=22, width=0.005)
left.set(title="step 1: two CAVs", ylabel="channel 2 (brightness)")
right.set(title="step 2: the gradient at some cars")
for ax in (left, right):
    ax.set(xlabel="channel 1 (depth)", xlim=(-3, 5), ylim=(-3, 5), aspect="equal")
page.figure(
    fig,
    "Two of the layer's 30 channels. Every gradient leans along the CAV for “deep”. Along the one for “bright”, some lean forwards and some back.",
    alt="Left: three clouds of points and two arrows. Right: a shaded landscape with small gradient arrows that mostly point right.",
    data="a toy",
)

# %% [markdown]
# ## Step 3: one number for the class
#
# The paper gives two ways to sum up the sensitivities. Its Eq. 2 takes their mean. Elsewhere its text takes the share that are positive, as
# Kim et al. do. We call the first **sensitivity** and the second the **score**. A score of 1 means that the concept helps every input, 0
# that it harms every one, and 0.5 neither.

# %%
for name, s in sensitivities.items():
    print(f"{name}: score {np.mean(s > 0):.2f}, mean sensitivity {s.mean():+.2f}")
page.guard("“deep” helps every car", np.mean(sensitivities["deep"] > 0), above=0.99)
page.guard("“bright” helps some", np.mean(sensitivities["bright"] > 0), above=0.05, below=0.95)

# %% [markdown]
# “Deep” helps every car, and “bright” helps some and harms others. The score ignores size, though. A concept that helps every input by a hair scores 1. (`page.guard` shows nothing, unless your run disagrees with this text.)
#
# ## The trap
#
# Try a concept that means nothing: 50 more random examples.

# %%
nonsense = [examples(50, np.random.default_rng([seed, 1, i])) for i in range(8)]
by_luck = np.array([np.mean(gradients @ cav(concept, pool[:50]) > 0) for concept in nonsense])
print("scores:", by_luck)
page.guard("most lie far from 0.5", np.median(abs(by_luck - 0.5)), above=0.2)

# %% [markdown]
# Most are nowhere near 0.5. A classifier always finds *some* direction. The gradients all point much the same way, so any direction agrees
# with most of them or with few. **A high score alone is no evidence.**
#
# Kim et al. saw this and added a test, which the paper uses. Repeat the experiment in many **runs**, each with a new random set. Do the same
# with a random set in the concept's place. Then compare the two lists of scores by a t-test. That gives a **p-value**: how often two lists would lie so far apart
# by chance. Below 5%, the difference is called significant.

# %%
from scipy.stats import ttest_ind

dice = np.random.default_rng([seed, 2])


def draw():
    return pool[dice.choice(len(pool), 50, replace=False)]


random_scores = [np.mean(gradients @ cav(draw(), draw()) > 0) for _ in range(30)]
runs = [[np.mean(gradients @ cav(concept, draw()) > 0) for _ in range(30)] for concept in nonsense]
p_values = [ttest_ind(scores, random_scores).pvalue for scores in runs]
print(f"{np.sum(np.array(p_values) < 0.05)} of {len(nonsense)} meaningless concepts pass at 5%")
page.guard("the t-test passes too many", np.sum(np.array(p_values) < 0.05), above=1)


# %% [markdown]
# A test at the 5% level should pass one meaningless concept in twenty. These eight are a small sample, and we measure the rate below. But what went wrong? The runs change the random set but keep the concept's
# examples. If those 50 happen to be a little deeper than average, they are so in every run. The t-test correctly finds that *these 50 examples*
# differ from the pool. It says nothing about the concept that they were drawn to stand for.
#
# ## A test that asks the right question
#
# If the concept means nothing, its examples are just more random examples, and the word “concept” could as well have been stuck on any 50 of
# them. So let us shuffle the labels, and see how often the shuffled “concept” does as well as the real one. This is a **permutation test**.
#
# It needs one number for “how well”. Place each example along the cars' mean gradient, which is the direction that raises the logit most. The concept's **shift** is how far its examples lie beyond the pool's there,
# in standard deviations of the pool. It needs no classifier, so a shuffle costs next to nothing.


# %%
def shift(concept, random):
    uphill = gradients.mean(axis=0)
    return ((concept @ uphill).mean() - (random @ uphill).mean()) / (random @ uphill).std(ddof=1)


def permutation_test(concept, times=999):
    both = np.concatenate([concept, pool])
    n = len(concept)
    rng = np.random.default_rng([seed, 3])
    orders = [both] + [rng.permutation(both) for _ in range(times)]
    found = np.array([shift(order[:n], order[n:]) for order in orders])
    return found, np.mean(np.abs(found) >= abs(found[0]))  # the real order counts as one


tried = {"deep": deep, "bright": bright, "meaningless": nonsense[0]}
tests = {name: permutation_test(concept) for name, concept in tried.items()}
page.guard("“deep” passes", tests["deep"][1], below=0.01)
page.guard("the other two fail", min(tests["bright"][1], tests["meaningless"][1]), above=0.05)

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 3, height=2.1, sharex=True, sharey=True)
for ax, (name, (found, p)) in zip(axes, tests.items(), strict=True):
    ax.hist(found[1:], np.linspace(-1, 3, 60), color="#bbbbbb")
    ax.axvline(found[0], color=shades.get(name, "black"), linewidth=2)
    ax.set(title=f"{name}: p = {p:.3f}", xlabel="shift (standard deviations)")
axes[0].set_ylabel("shuffles")
page.figure(
    fig,
    "The real shift (line) among those of shuffled labels (grey). Only “deep” lies beyond them.",
    alt="Three histograms round zero. The line for deep lies far to the right, and those for bright and meaningless lie inside.",
    data="a toy",
)

# %% [markdown]
# “Bright” is a real concept, and the layer represents it well. It fails because the logit does not, on average, rise with it.
#
# ## Significant is not the same as large
#
# A real network responds a little to nearly everything, and with enough examples any test finds that. Here is a concept that is deeper by a hair, with 2,000 examples.

# %%
faint = examples(2000, np.random.default_rng([seed, 4]), depth=0.3)
found, p = permutation_test(faint, times=199)
print(f"shift {found[0]:.2f}, p = {p:.3f}")
page.guard("the faint concept passes", p, below=0.05)

# %% [markdown]
# It passes, and rightly: the response is real. But an engineer who asks whether a network relies on something does not mean a hair. So our package asks for more. It takes a **margin** of half a
# standard deviation off the shift, and tests what is left. We chose that rule on [models whose answers are known](../../book/performance.md#which-test-finds-what-a-model-uses). `statistic="shift"` gives the test without the margin.
#
# ## The same thing, in the package
#
# `tcav` does all of this for any torch model.

# %%
from radarxai.concepts import tcav


class Toy(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Identity()  # the inputs are already its activations

    def forward(self, x):
        return h(self.layer(x))[:, None]  # a single logit counts for class 1


sets = tried | {"a hair deeper": faint}
table = tcav(Toy(), ["layer"], concepts=sets, random=pool, inputs={1: cars}, seed=seed)
np.testing.assert_allclose(table["shift"], [shift(x, pool) for x in sets.values()], atol=1e-4)
page.guard("only “deep” is significant", table["significant"].sum(), above=0, below=2)

# %% tags=["hide-input"]
page.table(
    table[["concept", "cav_accuracy", "score", "shift", "p_adjusted", "significant"]],
    "Only “deep” is significant. The score is the mean of 20 runs. cav_accuracy is the classifier's on examples that it was not fitted on. p_adjusted allows for testing four concepts at once, since more tests give chance more tries (Holm's method).",
    data="a toy",
)


# %% [markdown]
# Start with `cav_accuracy`. If it is near 0.5, the CAV cannot tell single examples apart, so do not trust its score. If it is high, `significant`
# says whether the class's logit follows the concept, and only then is the `score` worth a look.
#
# Now we can put both tests on trial. We give them many meaningless concepts, and count how many they pass. The permutation test goes without its margin, which would make this too easy.


# %% tags=["nbval-ignore-output"]
def trial(number, runs):
    rng = np.random.default_rng([seed, number])
    concept = {"nothing": examples(50, rng)}
    random = examples(300, rng)
    options = {"runs": runs, "seed": number, "permutations": 199, "batch_size": 300}
    table = tcav(Toy(), ["layer"], concept, random, {1: cars}, statistic="shift", **options)
    return table.assign(runs=runs)


count = 5 if profile == "smoke" else 120
trials = pd.concat(trial(n, runs) for n in progress(range(count)) for runs in (5, 20, 60))
passed = (trials[["p_ttest", "p_value"]] <= 0.05).groupby(trials["runs"]).mean()
page.guard("at 20 runs the t-test passes about half", passed["p_ttest"][20], above=0.35, below=0.7)
page.guard("more runs make it worse", passed["p_ttest"][60] - passed["p_ttest"][5], above=0.2)
page.guard("the permutation test passes about 5%", passed["p_value"].max(), below=0.11)

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.results.statistics import tabulate, wilson

names = {"p_ttest": "the usual t-test", "p_value": "the permutation test"}
rates = tabulate(
    {
        (f"{runs} runs", names[test]): wilson(share, count)
        for (runs, test), share in passed.stack().items()
    }
)
page.figure(
    plots.intervals(
        rates,
        label="share of meaningless concepts passed",
        line=0.05,
        line_label="what a 5% test should pass",
    ),
    f"False positives in {count} trials. More runs make the t-test worse: it grows ever surer of the same accident. The permutation test does not use the runs.",
    alt="The t-test's false positive rate climbs far above 5% with the number of runs. The permutation test's stays near 5%.",
    data="a toy",
)


# %% [markdown]
# ## What we found
#
# **On our toy, with 20 runs, TCAV's usual t-test passes about half of all meaningless concepts, and more runs make it worse. A permutation test passes the 5% that it should.**
#
# A CAV is the direction that separates a concept's activations from random ones, and TCAV asks whether a class's logit rises along it. Even a meaningless direction usually gets an extreme score, so
# read a score only after its test. Next we need [concepts for radar](04_basic.ipynb).
#
# ## Exercises

# %% [markdown]
# ```{exercise} A CAV without a classifier
# :label: tcav-means
#
# *Implementation; easy; 10 minutes.*
#
# The simplest CAV is the concept's mean activation less the random set's. Write `means_score(gradients, concept, random)`, the TCAV score with that CAV. All three are (examples, channels). Compare it with the
# classifier's score for “deep”.
# ```
#
# ```{solution-start} tcav-means
# :class: dropdown
# ```
#
# The score only counts signs, so the CAV need not have length 1. The two CAVs agree here, because every channel has the same spread. They part where some directions vary much more than others.


# %%
def means_score(gradients, concept, random):
    return np.mean(gradients @ (concept.mean(axis=0) - random.mean(axis=0)) > 0)


check("tcav-means", means_score)

# %%
print(f"deep: {means_score(gradients, deep, pool[:50]):.2f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A linear head
# :label: tcav-linear
#
# *Derivation; easy; 10 minutes.*
#
# What follows the cut is the network's **head**. Suppose it is linear: $h(\mathbf{a}) = W \cdot \mathbf{a} + b$. Which scores can one CAV get? What do the inputs have to do with it?
# ```
#
# ```{solution-start} tcav-linear
# :class: dropdown
# ```
#
# The gradient is $W$ for every input, so all sensitivities equal $W \cdot \mathbf{v}$ and the score is 0 or 1. The inputs play no part: pictures of cats
# would give the same result. A mean over runs can lie in between, but then it only counts runs. `tcav` marks such layers.

# %%
torch.manual_seed(seed)
linear = nn.Sequential(nn.Identity(), nn.Linear(30, 1))
for name, inputs in [("cars", cars), ("zeros", np.zeros((5, 30)))]:
    [row] = tcav(linear, ["0"], {"deep": deep}, pool, {1: inputs}).itertuples()
    assert row.constant_gradient
    print(f"{name}: sensitivity {row.sensitivity:.3f}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Fifty examples, or ten?
# :label: tcav-groups
#
# *Implementation; medium; 20 minutes.*
#
# Radar examples come in bursts of near copies. Make meaningless concepts and pools out of bursts of five. How often does the permutation test pass
# them, with `statistic="shift"`? Mend it with `groups={"c": ..., "random": ...}`, which gives each example of the concept `"c"`, and of the pool, its burst's number.
# ```
#
# ```{solution-start} tcav-groups
# :class: dropdown
# ```
#
# Shuffling single examples breaks the bursts up, so shuffled sets vary less than the real one. Shuffling whole bursts keeps the comparison fair.

# %% tags=["nbval-ignore-output"]
burst = np.arange(250) // 5
found = []
for number in progress(range(3 * count)):
    rng = np.random.default_rng([seed, 5, number])
    x = 0.3 * examples(250, rng)
    x[:, :1] += 0.5 * rng.normal(size=(50, 1))[burst]  # a burst shares its depth
    given = {
        "concepts": {"c": x[:50]},
        "random": x[50:],
        "inputs": {1: cars},
        "runs": 2,
        "batch_size": 200,
        "seed": number,
        "statistic": "shift",
    }
    for name, groups in [("ignored", None), ("declared", {"c": burst[:50], "random": burst[50:]})]:
        found.append((name, tcav(Toy(), ["layer"], **given, groups=groups)["p_value"][0] <= 0.05))
for name in ("ignored", "declared"):
    print(
        f"bursts {name}: {wilson(np.mean([passed for how, passed in found if how == name]), 3 * count)}"
    )

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Guilt by association
# :label: tcav-companion
#
# *Interpretation; medium; 10 minutes.*
#
# All your examples of “bright” happen to be somewhat deep as well. What will TCAV say, and is any significance test a defence?
# ```
#
# ```{solution-start} tcav-companion
# :class: dropdown
# ```
#
# It will call brightness important, and the test will agree, because the *set* really does differ from the pool in a direction that matters. The name of a
# set is our claim and not the network's. The only defence is to match the pool to the concept in everything else.

# %%
rng = np.random.default_rng([seed, 6])
tangled = {"bright": examples(50, rng, depth=2.0, brightness=2.5)}
for name, random in [("plain pool", pool), ("equally deep pool", examples(500, rng, depth=2.0))]:
    [row] = tcav(Toy(), ["layer"], tangled, random, {1: cars}).itertuples()
    print(f"{name}: score {row.score:.2f}, p = {row.p_value:.3f}")

# %% [markdown]
# ```{solution-end}
# ```
