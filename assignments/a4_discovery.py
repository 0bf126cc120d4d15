# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 4: concept discovery
#
# *Two to three hours; 20 marks. It builds on the four chapters on BCG-DEC and on “Ablation”.*
#
# You get the codes that an autoencoder has made of 1,200 maps, and are to discover concepts in them. One half comes from a study with one recording of each class, and the other from many recordings. Part of each code
# describes the object, part its background and part nothing, but nobody has told you which. All data are simulated.
#
# **How to work.** Fill in each `YOUR CODE HERE` and `YOUR ANSWER HERE`, and change no other cell. Write each function yourself, with NumPy, SciPy or torch
# and without calling `radarxai`. The cell under it holds a first test; more are run when it is marked. Work out each number by code in its cell. Keep `data.npz` beside this notebook. Before
# you hand in, restart the kernel and run everything.

# %%
import numpy as np
from sklearn.cluster import KMeans


def twelve(z):
    return KMeans(12, n_init=10, random_state=0).fit(z)


# %% tags=["secret"]
def make(seed):
    from sklearn.metrics import mutual_info_score

    rng = np.random.default_rng([seed, 4])
    order, label, data = rng.permutation(8), np.arange(600) % 3, {}
    corners = rng.uniform(1.6, 2.8) * np.array([[0, 1], [0.87, -0.5], [-0.87, -0.5]])
    for study, count in [("few", 3), ("many", 60)]:
        recording = np.arange(600) % count
        places = np.linalg.qr(rng.normal(size=(count + 1, 4)))[0][:count] * np.sqrt(count / 3)
        z = np.hstack([corners[label], rng.uniform(5, 11) * places[recording], np.zeros((600, 2))])
        z += rng.normal(size=(600, 8)) * [1, 1, 1, 1, 1, 1, 1.3, 1.8]  # the last two are idle
        data |= {f"z_{study}": z[:, order], f"y_{study}": label, f"recording_{study}": recording}
    views = {"few": data["z_few"], "many": data["z_many"], "object": data["z_many"][:, order < 2]}
    found = {
        name: float(np.log(3) - mutual_info_score(twelve(z).labels_, label))
        for name, z in views.items()
    }
    return data, found | {"columns": np.flatnonzero(order < 2).tolist()}


TRUTH = {}

# %%
data = np.load("data.npz")  # for each study: codes of (600, 8), their classes, and their recordings
z_few, y_few, recording_few = data["z_few"], data["y_few"], data["recording_few"]
z_many, y_many, recording_many = data["z_many"], data["y_many"], data["recording_many"]


# %% [markdown]
# ## 1. One step of DEC (6 marks)
#
# Write `q_and_p(z, centres)`, which returns Q and P of the concept paper's Eq. 5 and 6, each as (points, clusters).


# %% tags=["answer:q_and_p"]
def q_and_p(z, centres):
    ### BEGIN SOLUTION
    q = 1 / (1 + ((z[:, None] - centres) ** 2).sum(axis=2))
    q /= q.sum(axis=1, keepdims=True)
    p = q**2 / q.sum(axis=0)
    return q, p / p.sum(axis=1, keepdims=True)
    ### END SOLUTION


# %% tags=["test:q_and_p:3"]
assert all(np.allclose(part.sum(axis=1), 1) for part in q_and_p(z_few, z_few[:12]))
### BEGIN HIDDEN TESTS
_q, _p = q_and_p(np.array([[0.0], [0.0], [1.0]]), np.array([[0.0], [2.0]]))
assert np.allclose(_q, [[5 / 6, 1 / 6], [5 / 6, 1 / 6], [0.5, 0.5]])
assert np.allclose(_p[:, 0], [125 / 138, 125 / 138, 5 / 18])
assert np.allclose(
    q_and_p(np.array([[3.0, 4.0]]), np.array([[0.0, 0], [3, 4]]))[0], [1 / 27, 26 / 27]
)
### END HIDDEN TESTS

# %% [markdown]
# The loss is $L = \frac1N \sum_i \sum_j p_{ij} \ln(p_{ij} / q_{ij})$, with P held still. Derive its gradient with respect to the centres, and write it as `centre_gradient(z, centres)`, of (clusters, dimensions). It
# must be a closed formula. Use finite differences only to check yourself.


# %% tags=["answer:gradient"]
def centre_gradient(z, centres):
    ### BEGIN SOLUTION
    q, p = q_and_p(z, centres)
    offset = z[:, None] - centres
    kernel = 1 / (1 + (offset**2).sum(axis=2))
    return -2 * np.einsum("ij,ijd->jd", kernel * (p - q), offset) / len(z)
    ### END SOLUTION


# %% tags=["test:gradient:3"]
assert centre_gradient(z_few, z_few[:12]).shape == (12, 8)
### BEGIN HIDDEN TESTS
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

_z, _centres = np.split(np.random.default_rng(0).normal(size=(54, 6)), [50])


def _soft(flat):
    kernel = 1 / (1 + cdist(_z, flat.reshape(4, 6), "sqeuclidean"))
    return kernel / kernel.sum(axis=1, keepdims=True)


_p = _soft(_centres) ** 2 / _soft(_centres).sum(axis=0)
_p /= _p.sum(axis=1, keepdims=True)
_slope = approx_fprime(_centres.ravel(), lambda flat: -np.sum(_p * np.log(_soft(flat))) / 50)
assert np.allclose(centre_gradient(_z, _centres).ravel(), _slope, atol=1e-5)
### END HIDDEN TESTS

# %% [markdown]
# ## 2. Judge a clustering (5 marks)
#
# Write `entropy(clusters, classes)`, which is Eq. 7 in nats. Either array may hold numbers or text.


# %% tags=["answer:entropy"]
def entropy(clusters, classes):
    ### BEGIN SOLUTION
    total = 0.0
    for cluster in np.unique(clusters):
        _, counts = np.unique(classes[clusters == cluster], return_counts=True)
        total -= counts @ np.log(counts / counts.sum())
    return total / len(classes)
    ### END SOLUTION


# %% tags=["test:entropy:3"]
assert np.isclose(entropy(y_few, y_few), 0)
### BEGIN HIDDEN TESTS
from sklearn.metrics import mutual_info_score

_rng = np.random.default_rng(0)
_a, _b = _rng.choice([3, 7, 40], 90, p=[0.7, 0.2, 0.1]), _rng.choice(["car", "cyclist"], 90)
assert np.isclose(entropy(_a, _b), mutual_info_score(_b, _b) - mutual_info_score(_a, _b))
### END HIDDEN TESTS

# %% [markdown]
# Cluster each study with `twelve`. Set `h_few` and `h_many` to the two entropies of the classes, to two decimals.

# %% tags=["answer:protocols"]
### BEGIN SOLUTION
h_few, h_many = entropy(twelve(z_few).labels_, y_few), entropy(twelve(z_many).labels_, y_many)
### END SOLUTION

# %% tags=["test:protocols:2"]
assert 0 <= h_few <= 1.1 and 0 <= h_many <= 1.1
### BEGIN HIDDEN TESTS
assert abs(h_few - TRUTH["few"]) < 0.02 and abs(h_many - TRUTH["many"]) < 0.02
### END HIDDEN TESTS

# %% [markdown]
# ## 3. Find the object (5 marks)
#
# Two of the eight numbers of a code describe the object. Use the study with many recordings to find them, and put their positions in the list `object_columns`. Then set `h_object` to the entropy that `twelve` gives on those
# two columns of `z_many`.

# %% tags=["answer:columns"]
### BEGIN SOLUTION
means = np.array([z_many[recording_many == r].mean(axis=0) for r in range(60)])
within_class = np.mean([means[k::3].var(axis=0) for k in range(3)], axis=0)
object_columns = sorted(np.argsort(within_class / means.var(axis=0))[:2].tolist())
h_object = entropy(twelve(z_many[:, object_columns]).labels_, y_many)
### END SOLUTION

# %% tags=["test:columns:3"]
assert len(set(object_columns)) == 2
### BEGIN HIDDEN TESTS
assert sorted(object_columns) == TRUTH["columns"]
### END HIDDEN TESTS

# %% tags=["test:h_object:2"]
assert 0 <= h_object <= 1.1
### BEGIN HIDDEN TESTS
assert abs(h_object - TRUTH["object"]) < 0.03
### END HIDDEN TESTS

# %% [markdown]
# ## 4. The review (4 marks)
#
# A manuscript reports `h_few`, and concludes that its clusters are concepts of the objects. Review that claim in at most 200 words, with your three entropies. Could `z_few` alone have told you which columns describe the
# object? Ask for two controls. Below that, show the steps of your derivation in question 1.

# %% [markdown] tags=["written:review:4"]
# With one recording a class, class and recording are one variable, so pure clusters may follow either, and `z_few` cannot tell them apart without an assumption about scale (1 mark). The entropy rises with many recordings and falls again on the object's columns, which
# shows that the background dominates the distance (1). Controls: cluster maps with the objects removed,
# and report the entropy on recordings that were not clustered (1). The derivation differentiates both the kernel and its row sum, and uses that a row of P adds up to 1 (1).
