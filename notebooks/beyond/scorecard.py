# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   radarxai:
#     needs:
#     - claims
# ---

# %% [markdown]
# # The scorecard
#
# We restated each table and conclusion of the two papers, and of a published analysis of RDRD, as a **claim**, with a [rule](../../book/claims.md) that decides it. Here are the verdicts. Each claim links to the cell that measures it.
#
# ```{admonition} No verdict here reproduces or refutes either paper
# That would take the paper's own data and its full-size network. The claims on RDRD are tested on the very data that they are about, but with our own network. `seen` means that a claim also holds on our data. `not seen` means that here it failed, or was much smaller.
# ```

# %% tags=["parameters", "remove-cell"]
profile = "laptop"  # this page only reads results, whatever the profile
seed = 0

# %% [markdown]
# ## The main claims
#
# **A shortcut in a real radar** (RDRD). The first two rows are published numbers. The other three are our own, written after we had seen the data. Every other main claim says that some difference is above zero, and gives that difference with our 95% interval.

# %% tags=["hide-input", "nbval-ignore-output"]
from radarxai.results import scorecard

runs = scorecard.all_runs()
scorecard.headlines(
    runs,
    [
        "rdrd-accuracy",
        "rdrd-flight-recall",
        "line-turns-drones",
        "cure-works",
        "cure-costs",
    ],
    simulated=False,
)

# %% [markdown]
# **Concepts in a radar detector** (Shang et al.)

# %% tags=["hide-input", "nbval-ignore-output"]
scorecard.headlines(
    runs,
    [
        "tcav-own",
        "entropy-passes",
        "clusters-describe-classes",
        "composite-own",
        "composite-beat-basic",
        "guidance-fewer-small",
    ],
)

# %% [markdown]
# **Input formats for micro-Doppler** (Czerkawski et al.)

# %% tags=["hide-input", "nbval-ignore-output"]
scorecard.headlines(
    runs,
    [
        "rectangular-beats-polar",
        "magnitude-best",
        "unwrapped-beats-guessing",
        "multi-lifts-magnitude",
        "phase-helps",
        "meta-beats-polar",
    ],
)

# %% [markdown]
# ## Every claim, on simulated data
#
# A tile is a claim: ✓ seen, ✗ not seen, ? inconclusive, – not testable, · not run. **Squares are conclusions, and circles are published numbers.** The squares matter more, since a conclusion can carry over to other
# data and an exact accuracy seldom will. Open a line to see its values.

# %% tags=["hide-input", "nbval-ignore-output"]
scorecard.every_claim(runs[~runs["measured"]])

# %% [markdown]
# ## On measured data
#
# RDRD has [a part of its own](../measured/01_classifier.ipynb), and the other runs are [described in the manual](../../book/measured.md). Each shows only the claims that its data can test.

# %% tags=["hide-input", "nbval-ignore-output"]
scorecard.every_claim(runs[runs["measured"] & runs["ours"].notna()])

# %% [markdown]
# ## In fairness to the authors
#
# - **The claims are in our words.** We worked from the papers' text, without their figures or code, and some of our restatements are sharper than their remarks.
# - **Our set-up is not theirs.** Our networks are smaller, our concepts are rules and not an expert's choice, and we had to [fill many gaps](../../book/choices.md). Some of those choices move a result
#   more than the effect under test.
# - **On simulated data, what each class looks like is our own doing.** Those verdicts describe the simulator.
# - **The papers follow the customs of their field.** The t-test that we criticise is the standard one, and single runs are common. Both papers state their methods clearly enough to be rebuilt, which is what made this book possible.
#
# A claim whose chapter this build did not run is shown as “stored”, from that chapter's stored outputs. The build writes its own rows to `_build/results/scorecard.csv`.
