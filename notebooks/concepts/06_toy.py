# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # BCG-DEC on a toy
#
# The basic concepts of the last chapters, such as “high brightness” or “thick”, must be thought of by a person, and each covers only one trait.
# The paper's main contribution is a way to *discover*
# concepts: it clusters the maps, and treats each cluster as a **composite concept**. The method is called basic concept-guided deep embedding
# clustering, or BCG-DEC. What does each of its four stages do, and when does the guidance in its name help?
#
# We build all four on pictures so simple that we know the right answer, and can see everything in two dimensions.
#
# ```{admonition} In this chapter
# - You will write the paper's Eq. 3 to 8 (Section 4), and see guidance rescue one clustering and spoil another.
# - You need to know k-means and gradient descent.
# - It runs in a few seconds. The toy is the same at every profile.
# ```

# %% tags=["parameters"]
profile = "laptop"  # or "smoke" or "paper"
seed = 0

# %% tags=["nbval-ignore-output"]
import numpy as np
import pandas as pd
import torch

from radarxai import plots
from radarxai.concepts import category_association, clustering_entropy, concept_centroid, dec
from radarxai.coursework import check
from radarxai.results.page import Page, Stamp

page = Page(Stamp("simulated", profile, seed))

# %% tags=["hide-input"]
page.figure(
    plots.bcgdec_diagram(),
    "The four stages, after the paper's Fig. 2. The detector plays no part in them. No label enters a loss, but the classes shape the choice of basic concepts and judge the result.",
    alt="Four boxes in a row: autoencoder, concepts, guided clustering and evaluation, with an arrow back from the last to the third.",
    data="the paper's method",
)

# %% [markdown]
# ## Two kinds of echo
#
# One kind of object leaves one stripe, and the other leaves two. The main stripe's brightness varies widely in both, as it does when an object comes nearer or moves away.
# The second kind is a little brighter on average. A good clustering should count the stripes and ignore the brightness.

# %% tags=["nbval-ignore-output"]
rows, columns = np.indices((12, 12))
stripes = np.array([np.exp(-((rows - r) ** 2) - (columns - 5.5) ** 2 / 12) for r in (4, 8)])
stripes /= np.linalg.norm(stripes[0])


def pictures(brightness, two):
    strengths = np.column_stack([brightness, 2.4 * two])
    rng = np.random.default_rng(seed)
    strengths += rng.normal(0, 0.1, strengths.shape)
    noise = rng.normal(0, 0.03, (len(strengths), 12, 12))
    return torch.tensor(np.tensordot(strengths, stripes, 1) + noise).float()


two = np.arange(400) % 2  # the truth: does the object have two stripes?
x = pictures(5 + 1.2 * two + np.linspace(-2.7, 2.7, 400), two)

# %% tags=["hide-input", "nbval-ignore-output"]
KINDS = {"one stripe": "#56B4E9", "two stripes": "#CC79A7"}
fig, axes = plots.figure(2, 7, height=2.4)
for kind, (row, name) in enumerate(zip(axes, KINDS, strict=True)):
    for ax, i in zip(row, range(kind, 400, 66), strict=True):
        ax.imshow(x[i], origin="lower", vmin=0, vmax=3)
        ax.set(xticks=[], yticks=[])
    row[0].set_ylabel(name)
page.figure(
    fig,
    "Fourteen of the 400 pictures. Two pictures of one kind can differ more than two of different kinds.",
    alt="Two rows of small pictures that grow brighter to the right. The lower row has a second, faint stripe.",
    data="a toy",
)

# %% [markdown]
# ## Stage 1: squeeze each picture into a code
#
# An **autoencoder** has two halves. Its encoder squeezes a picture into a few numbers, the **code** $\mathbf{z}$, and its decoder must rebuild the picture from
# those alone. The codes form the **latent space**, in which the clustering will measure distances. For the toy, one matrix of 144 × 2 does both jobs.

# %% tags=["nbval-ignore-output"]
middle = x.mean(dim=0)


def encode(x, matrix):
    return (x - middle).flatten(1) @ matrix  # (pictures, 2)


torch.manual_seed(seed)
encoder = (0.01 * torch.randn(144, 2)).requires_grad_()
adam = torch.optim.Adam([encoder], lr=0.01)
for _ in range(400):
    rebuilt = encode(x, encoder) @ encoder.T
    error = (rebuilt - (x - middle).flatten(1)).square().mean()
    adam.zero_grad()
    error.backward()
    adam.step()
encoder = encoder.detach()
z = encode(x, encoder).numpy()

# %% [markdown]
# K-means then looks for two **centres** in the codes, and gives each code to the nearer one. It minimises the squared distances to them, so it tends to split the data along the direction that varies most.

# %% tags=["nbval-ignore-output"]
from sklearn.cluster import KMeans

centres = KMeans(2, n_init=20, random_state=seed).fit(z).cluster_centers_

# %% tags=["hide-input", "nbval-ignore-output"]
from scipy.spatial.distance import cdist

upright = np.linalg.inv(stripes.reshape(2, -1) @ encoder.numpy())  # brightness then runs across


def draw(ax, codes, centres, title="", centroids=None):
    flat = codes @ upright
    ends = centres @ upright
    for kind, (name, shade) in enumerate(KINDS.items()):
        ax.plot(*flat[two == kind].T, "os"[kind], ms=2.5, color=shade, label=name)
    ax.plot(*ends.T, "o", ms=8, color="black", label="centres")
    if centroids is not None:
        ax.plot(*(centroids @ upright).T, "*", ms=11, color="#D55E00", label="concept centroids")
    across = (ends[1] - ends[0])[::-1] * [1, -1]
    ax.axline(ends.mean(axis=0), ends.mean(axis=0) + across, color="black", ls="--", lw=1)
    ax.set(title=title, xticks=[], yticks=[], xlim=(-6.5, 6.5), ylim=(-3.6, 3.6), aspect="equal")
    ax.spines[:].set(visible=True, color="#cccccc")


fig, ax = plots.figure(height=2.5)
draw(ax, z, centres)
fig.legend(loc="outside upper center", ncols=3)
page.figure(
    fig,
    "The 400 codes, with brightness running across. The dashed border between the two clusters cuts both kinds in two.",
    alt="Two long parallel rows of points. A dashed line runs across both of them.",
    data="a toy",
)

# %% [markdown]
# The autoencoder has done its job: the two kinds lie in two separate rows. K-means has not. It has sorted the pictures into faint and bright.
#
# ## Stage 2: show it what matters
#
# Now we pick examples of each **basic concept**, here some with one stripe and some with two. Each set becomes one point, its **centroid**. Sets that are picked by eye hold
# mistakes, which would drag a plain mean along. So Eq. 3 gives each code a weight that falls with its mean distance $d_i$ from the rest of the set:
#
# $$ \bar{\mathbf{z}} = \frac{\sum_i w_i \mathbf{z}_i}{\sum_i w_i}, \qquad w_i = \exp\left(-\frac{d_i^2}{2\sigma^2}\right). $$
#
# With the paper's $\sigma = 10$, a code at a distance of 5 has a weight of 0.88, and one at 30 has 0.01.

# %%
from scipy.special import softmax


def centroid(z, sigma=10):
    d = cdist(z, z).sum(axis=1) / (len(z) - 1)
    return softmax(-(d**2) / (2 * sigma**2)) @ z  # softmax divides the w by their sum


rng = np.random.default_rng(0)
cloud = np.concatenate([rng.normal(0, 3, (34, 2)), rng.normal([40, 0], 3, (6, 2))])  # six strays
np.testing.assert_allclose(centroid(cloud), concept_centroid(cloud))  # equal to the package's
print(
    f"the strays pull the mean to {cloud.mean(axis=0)[0]:.1f}; Eq. 3 gives {centroid(cloud)[0]:z.1f}"
)

# %% tags=["nbval-ignore-output"]
examples = {"one stripe": x[0::14], "two stripes": x[1::14]}
centroids = np.array([centroid(encode(some, encoder).numpy()) for some in examples.values()])

# %% [markdown]
# ## Stage 3: guide the centres, then train
#
# Each centre $\mu_j$ moves half-way to its nearest concept centroid (Eq. 4). This is the only moment at which the concepts act.
#
# $$ \mu_j' = \frac{\mu_j + \bar{\mathbf{z}}_{\text{nearest}}}{2} $$


# %% tags=["nbval-ignore-output"]
def guide(centres, centroids):
    nearest = cdist(centres, centroids).argmin(axis=1)
    return (centres + centroids[nearest]) / 2


guided = guide(centres, centroids)
np.testing.assert_allclose(guided, dec.guide(centres, centroids))

# %% [markdown]
# The rest is **deep embedded clustering** (DEC, [Xie et al.](../../book/references.md#methods)). Each code gets a **soft assignment** to each centre (Eq. 5). At distances of 1 and 2
# from two centres, the raw values are 1/2 and 1/5, so the shares are 0.71 and 0.29.
#
# There are no labels to train on, so DEC makes its own target (Eq. 6). It squares the shares, which turns 0.71 and 0.29 into 0.86 and 0.14. And it divides by each cluster's
# soft size $n_j = \sum_i q_{ij}$, so that a big cluster does not swallow the rest. Each picture's shares $q_{ij}$, and its targets $p_{ij}$, are scaled to add up to 1.
#
# $$ q_{ij} \propto \frac{1}{1 + \lVert \mathbf{z}_i - \mu_j' \rVert^2}, \qquad p_{ij} \propto \frac{q_{ij}^2}{n_j} $$


# %% tags=["nbval-ignore-output"]
def soft_assignment(z, centres):
    raw = 1 / (1 + (z[:, None] - centres).square().sum(dim=2))  # (pictures, clusters)
    return raw / raw.sum(dim=1, keepdim=True)


def target(q):
    raw = q**2 / q.sum(dim=0)
    return raw / raw.sum(dim=1, keepdim=True)


q = soft_assignment(torch.tensor(z), torch.tensor(guided))
np.testing.assert_allclose(q, dec.soft_assignment(torch.tensor(z), torch.tensor(guided)))
np.testing.assert_allclose(target(q), dec.target_distribution(q))

# %% [markdown]
# The loss is the Kullback-Leibler divergence between the targets P and the soft assignments Q, which is zero when they are equal. P is held fixed while gradient descent moves both the centres *and the encoder*.
# So the network is trained to be surer of whatever it already believes.


# %% tags=["nbval-ignore-output"]
def train(x, centres, steps=60):
    """The codes and the centres before each step."""
    matrix = encoder.clone().requires_grad_()
    mu = torch.tensor(centres).float().requires_grad_()
    optimiser = torch.optim.SGD([matrix, mu], lr=0.1, momentum=0.9)
    states = []
    for _ in range(steps + 1):
        codes = encode(x, matrix)
        states.append((codes.detach().numpy(), mu.detach().numpy().copy()))
        q = soft_assignment(codes, mu)
        p = target(q).detach()
        optimiser.zero_grad()
        (p * (p / q).log()).sum(dim=1).mean().backward()
        optimiser.step()
    return states


runs = {"without guidance": train(x, centres), "guided by stripes": train(x, guided)}


# %% tags=["hide-input", "nbval-ignore-output"]
def before_and_after(runs, centroids, caption):
    fig, axes = plots.figure(2, 2, height=4.6)
    for (start, end), (name, states), signs in zip(
        axes, runs.items(), [None, centroids], strict=True
    ):
        draw(start, *states[0], f"{name}: the start", signs)
        draw(end, *states[-1], "after training")
    fig.legend(*axes[1, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    alt = "Four plots of two rows of points with a dashed border: without and with guidance, before and after training."
    page.figure(fig, caption, alt=alt, data="a toy")


before_and_after(
    runs,
    centroids,
    "Guidance rescues a bad start. Without it (top), training only hardens the mistake of k-means. With it (bottom), the border starts tilted, and training turns it the rest of the way.",
)

# %% [markdown]
# The half-way step does not fix the clustering by itself: in the lower left, the border still cuts both rows. But it tilts the start far enough for training to finish the job.
#
# ## Stage 4: judge the clusters
#
# A cluster with shares of 0.67 and 0.33 of two classes has an **entropy** of $-0.67 \ln 0.67 - 0.33 \ln 0.33 = 0.63$. A pure one has 0, and an even mix of two has $\ln 2 = 0.69$.
# Eq. 7 averages that over the clusters, weighted by their sizes. With $s_{jk}$ for the share of class $k$ in cluster $j$,
#
# $$ H = -\sum_j \frac{n_j}{N} \sum_k s_{jk} \ln s_{jk}. $$
#
# Here $n_j$ of the $N$ pictures lie in cluster $j$. The paper accepts a clustering if $H < 0.3$, and otherwise starts again. It names no base for the logarithm; we use the natural one, whose unit is the **nat**.
#
# Last, Eq. 8 names each cluster after its commonest class. The paper calls that name the cluster's **category association index** (CAI).

# %% tags=["nbval-ignore-output"]
from scipy.special import xlogy


def judge(codes, centres):
    clusters = cdist(codes, centres).argmin(axis=1)
    counts = pd.crosstab(clusters, two)
    shares = counts.div(counts.sum(axis=1), axis=0)
    entropy = np.average(-xlogy(shares, shares).sum(axis=1), weights=counts.sum(axis=1))
    np.testing.assert_allclose(entropy, clustering_entropy(clusters, two), atol=1e-12)
    assert counts.idxmax(axis=1).tolist() == category_association(clusters, two).tolist()
    return entropy


# %% tags=["nbval-ignore-output"]
for name, states in runs.items():
    print(
        f"{name}: H = {judge(*states[0]):z.2f} at the start, {judge(*states[-1]):z.2f} after training"
    )
page.guard("DEC alone fails", judge(*runs["without guidance"][-1]), above=0.5)
page.guard("the guided start is still mixed", judge(*runs["guided by stripes"][0]), above=0.2)
page.guard("guidance rescues it", judge(*runs["guided by stripes"][-1]), below=0.1)

# %% [markdown]
# The entropy agrees with the figure. Without guidance it stays near the 0.69 of an even mix. With guidance it falls to about 0, so only that clustering passes the threshold.
#
# ## When the concepts mislead
#
# Guidance has no way to know whether a concept matters. Here is an easier data set, whose brightness varies less, so that k-means gets it right. But this time we believe in
# brightness, and supply very faint and very bright examples of both kinds.

# %% tags=["nbval-ignore-output"]
easy = pictures(5 + 1.2 * two + np.linspace(-2, 2, 400), two)
right = KMeans(2, n_init=20, random_state=seed).fit(encode(easy, encoder)).cluster_centers_
extremes = [pictures(np.full(30, level), two[:30]) for level in (0.5, 11)]
misleading = np.array([centroid(encode(some, encoder).numpy()) for some in extremes])

spoilt = {
    "without guidance": train(easy, right),
    "guided by brightness": train(easy, guide(right, misleading)),
}

# %% tags=["hide-input", "nbval-ignore-output"]
before_and_after(
    spoilt,
    misleading,
    "Guidance spoils a good start. K-means had found the two kinds (top). The concepts turn the border across them, and training hardens that (bottom).",
)
page.guard("DEC alone succeeds", judge(*spoilt["without guidance"][-1]), below=0.1)
page.guard("guidance spoils it", judge(*spoilt["guided by brightness"][-1]), above=0.5)

# %% [markdown]
# In both figures, a success ends as two tight blobs, and a failure as one streak that is cut through the middle. A code of ten numbers cannot be drawn like this, so on radar maps we will rely on the entropy.
#
# `radarxai.concepts.BCGDEC` is these four stages with a convolutional autoencoder. The next chapters use it on radar maps.
#
# ## What we found
#
# **Guidance only chooses where the clustering starts: the right concepts rescue a bad start, and the wrong ones spoil a good one.**
#
# DEC's training then hardens the split, whether it is right or wrong. These results are on a simulated toy, which we built to show both cases.
#
# So guidance can help only if the concepts' centroids lie apart, in directions that tell the classes apart. [Do they, on radar maps?](07_centroids.ipynb)
#
# ## Exercises

# %% [markdown]
# ```{exercise} Zero over zero
# :label: centroids-underflow
#
# *Implementation; medium; 15 minutes.*
#
# Write Eq. 3 exactly as printed, without `softmax`, as `safe_centroid(z, sigma)`, and apply it to `100 * cloud`. What happens? Mend it. With $\sigma = 10$ and 32-bit floats, how large must the smallest $d_i$ be for the printed form to fail?
# ```
#
# ```{solution-start} centroids-underflow
# :class: dropdown
# ```
#
# Every weight rounds to zero, and the centroid becomes 0/0. The smallest 32-bit float is about $e^{-103}$, so every weight is zero once $d > \sqrt{2 \cdot 103}\,\sigma \approx 144$. Subtract the largest exponent first, as `softmax` does. That changes no ratio and leaves one weight at 1.


# %%
def safe_centroid(z, sigma):
    d = np.linalg.norm(z[:, None] - z, axis=2).sum(axis=1) / (len(z) - 1)
    exponent = -(d**2) / (2 * sigma**2)
    w = np.exp(exponent - exponent.max())
    return w @ z / w.sum()


check("centroids-underflow", safe_centroid)

# %%
far = np.float32(100 * cloud)
w = np.exp(-(np.float32(cdist(far, far).mean(axis=1)) ** 2) / 200)
print(f"the weights add up to {w.sum()}; the package gives {concept_centroid(far).round()}")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} One batch's totals
# :label: clustering-batch
#
# *Implementation; medium; 15 minutes.*
#
# Without looking back, write Eq. 6 in NumPy as `sharpened(q)`, for a Q of (pictures, clusters). Two popular versions of DEC compute P within each batch. Do that for a batch of pictures
# that are alike, such as `q[:64]`, and compare it with the same rows of `target(q)`. What goes wrong?
# ```
#
# ```{solution-start} clustering-batch
# :class: dropdown
# ```
#
# If all pictures of a batch favour one cluster, that cluster's total is large, and dividing by it pushes them *away* from it. The term that should balance the whole data set then tries to spread each batch evenly, and the targets come out less sharp.


# %%
def sharpened(q):
    weight = q**2 / q.sum(axis=0)
    return weight / weight.sum(axis=1, keepdims=True)


check("clustering-batch", sharpened)

# %% tags=["nbval-ignore-output"]
from_all = target(q)[:64].amax(dim=1).mean()
from_batch = sharpened(q[:64].numpy()).max(axis=1).mean()
print(
    f"largest share, on average: {from_all:.2f} from all pictures, {from_batch:.2f} from the batch"
)
page.guard("the batch's targets are less sharp", float(from_all) - from_batch, above=0.02)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} More clusters, less entropy
# :label: entropy-many
#
# *Implementation; medium; 15 minutes.*
#
# Write Eq. 7 as `mixed(clusters, classes)`, for two arrays with a number for each map. Use it on *random* clusters on 600 maps of three classes, for 12, 100 and 600 clusters. What follows for comparing clusterings?
# ```
#
# ```{solution-start} entropy-many
# :class: dropdown
# ```
#
# The entropy falls as the clusters multiply, though they mean nothing. Small clusters are pure by luck, and a cluster of one always is. Compare entropies only at the same number of clusters, or on unseen data. Near copies, such as the four chirps of a frame, make the clusters smaller than they look.


# %%
def mixed(clusters, classes):
    total = 0
    for cluster in np.unique(clusters):
        _, members = np.unique(classes[clusters == cluster], return_counts=True)
        total -= members @ np.log(members / members.sum())
    return total / len(classes)


check("entropy-many", mixed)

# %%
dice = np.random.default_rng(seed)
for k in (12, 100, 600):
    print(f"{k} clusters: {mixed(dice.integers(k, size=600), np.arange(600) % 3):.2f}")

# %% [markdown]
# ```{solution-end}
# ```
