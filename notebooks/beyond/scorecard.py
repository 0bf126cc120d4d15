# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The scorecard
#
# Every number and conclusion that we took from the micro-Doppler paper is a **claim**, with a
# [rule](../../book/claims.md) that was fixed before we ran anything. This page collects the verdicts. It trains
# nothing: it reads what the chapters entered, and the stored [runs on measured data](../../book/measured.md).
#
# ```{admonition} What a verdict here can mean
# Only a run with both the paper's data and the paper's network size could reproduce the paper or refute it. On any
# other, a claim that is `seen` also holds somewhere else, and one that is `not seen` does not hold *everywhere*.
# ```

# %% tags=["parameters"]
profile = "laptop"  # this page only reads results, whatever the profile
seed = 0

# %% tags=["hide-input"]
import pandas as pd

from radarxai import plots
from radarxai.study.doppler_claims import CLAIMS
from radarxai.study.ledger import scorecard
from radarxai.study.page import Page
from radarxai.study.results import Stamp, book_folder

page = Page(Stamp("simulated", profile, seed))
cards = {"this build": scorecard().set_index("claim")}
for path in sorted(book_folder().glob("book/results/*/scorecard.csv")):
    cards[path.parent.name] = (
        pd.read_csv(path).set_index("claim").reindex(cards["this build"].index)
    )


def origin(card):
    stamps = card[["data", "profile"]].dropna().drop_duplicates().to_numpy()
    return "; ".join(f"{data}, {size} profile" for data, size in stamps) or "no chapter has run yet"


verdicts = pd.DataFrame({name: card["verdict"] for name, card in cards.items()}).fillna("not run")
conclusions = [claim.name for claim in CLAIMS if claim.rule == "effect"]
numbers = [claim.name for claim in CLAIMS if claim.rule == "value"]

# %% tags=["hide-input", "nbval-ignore-output"]
fig, axes = plots.figure(1, 2, height=1.2 + 0.5 * len(cards), sharey=True)
labels = {
    name: f"{name}\n({origin(card).split(':')[0].split(',')[0]})" for name, card in cards.items()
}
for ax, claims, title in zip(
    axes, [conclusions, numbers], ["conclusions", "published numbers"], strict=True
):
    plots.verdict_bars(ax, verdicts.loc[claims].rename(columns=labels))
    ax.set_title(f"{len(claims)} {title}")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
page.figure(
    fig,
    "The verdicts of each run. The left panel matters more: a conclusion can carry over to other data, and an exact accuracy seldom will.",
    alt="Stacked bars that count the verdicts on conclusions and on published numbers, for each run.",
    data="as labelled",
)
page.say(" ".join(f"“{name.capitalize()}” is {origin(card)}." for name, card in cards.items()))


# %% [markdown]
# ## The conclusions
#
# Each says that some difference is above zero. `published` is the paper's difference and `ours` is this build's, with
# its 95% interval. After its verdict come those of the stored runs on measured data, if they could test any.


# %% tags=["hide-input", "nbval-ignore-output"]
def listing(claims):
    ours = cards["this build"].loc[claims, ["published", "ours", "low", "high", "verdict"]]
    stored = verdicts.loc[claims].drop(columns="this build")
    return ours.join(stored.loc[:, (stored != "not testable").any()]).reset_index()


sources = f"{origin(cards['this build'])}; measured after the column “verdict”"
page.table(listing(conclusions), "The paper's conclusions.", data=sources)

# %% [markdown]
# The evidence is in the chapters: [Section 4.2](../doppler/03_single.ipynb), [Section 4.3](../doppler/04_multi.ipynb),
# [Section 4.4](../doppler/05_errors.ipynb) and [Fig. 4](../doppler/06_saliency.ipynb).
#
# ## The published numbers
#
# A number is `seen` if our interval holds it. On other data than the paper's, that is largely coincidence.

# %% tags=["hide-input", "nbval-ignore-output"]
page.table(
    listing(numbers),
    "The cells of Tables 1, 2, 4 and 5, and two numbers from the text.",
    data=sources,
    fold=True,
)

# %% [markdown]
# This build's rows, with the source of each claim in the paper, are in `_build/results/scorecard.csv`.
