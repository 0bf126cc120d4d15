"""Basic concept-guided deep embedding clustering (Shang et al., 2024), with all four stages."""

import copy
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from radarxai.concepts import clusters, dec
from radarxai.concepts.autoencoder import Autoencoder, as_pictures, train_autoencoder
from radarxai.concepts.features import Components, encoded
from radarxai.training import predict


class BCGDEC(ClusterMixin, BaseEstimator):
    """Discover concepts as clusters, with the BCG-DEC of Shang et al. (2024).

    An autoencoder turns pictures into codes, and k-means clusters them. Each centre moves half-way
    to the nearest known concept. Then the encoder and the centres are tuned together. Without
    concepts this is DEC, and with `epochs=0` as well it is k-means on the codes.
    The first four defaults are the paper's.

    Parameters
    ----------
    n_clusters : int
        From 2 to the number of pictures.
    sigma : float
        The width of the kernel in a concept's centroid (Eq. 3).
    threshold : float
        A try passes if its clustering entropy (Eq. 7) is below this.
    epochs : int
        Epochs of tuning in each try.
    tries : int
        The most clusterings to make, each from a new k-means start, until one passes. If none
        does, `fit` warns and keeps the best.
    min_size : int, optional
        Smaller clusters are not kept. By default 100, or its share of fewer than 6,384 pictures.
    autoencoder : Autoencoder, optional
        One from `train_autoencoder`, which is copied. By default `fit` trains one.
    encoder : torch.nn.Module or function, optional
        A pretrained network that turns a batch of pictures into features, and is left unchanged.
        Their principal components take the autoencoder's place.
    latent : int
        The length of a code, if `fit` trains the autoencoder.
    pretrain_epochs : int
        The epochs of that training.
    seed : int
        Decides all that is random.
    device : str
        Where to train, such as "cpu" or "cuda".

    Attributes
    ----------
    `labels_` : array of shape (N,)
        Each picture's cluster.
    `cluster_centers_` : array of shape (n_clusters, latent)
        The tuned centres.
    `concept_centroids_` : dict
        Each concept's centroid before the tuning, of shape (latent,).
    `history_` : History
        The state at the start and after each epoch: the codes `z`, (epochs + 1, N, latent); the
        `labels`, (epochs + 1, N); and the `confidence`, (epochs + 1,), the mean largest q of Eq. 5.
    `kept_` : array of int
        The clusters with at least `min_size` pictures.
    `entropies_` : list of float
        The clustering entropy of each try. Without classes it is empty, and the next three are
        None.
    `entropy_` : float
        That of the try that was kept.
    `passed_` : bool
        Whether it is below the threshold.
    `cai_` : pandas.Series
        The commonest class in each cluster (Eq. 8).

    Examples
    --------
    Two kinds of picture make two clusters, each of one class.

    >>> import numpy as np
    >>> x = np.zeros((8, 4, 4))
    >>> x[4:] = 1
    >>> classes = ["dark"] * 4 + ["bright"] * 4
    >>> found = BCGDEC(2, epochs=1, pretrain_epochs=2).fit(x, classes=classes)
    >>> found.entropy_
    0.0
    >>> sorted(found.cai_)
    ['bright', 'dark']
    """

    def __init__(
        self,
        n_clusters: int = 12,
        *,
        sigma: float = 10.0,
        threshold: float = 0.3,
        epochs: int = 100,
        tries: int = 5,
        min_size: int | None = None,
        autoencoder: Autoencoder | None = None,
        encoder: Callable | None = None,
        latent: int = 10,
        pretrain_epochs: int = 30,
        seed: int = 0,
        device: str = "cpu",
    ) -> None:
        self.n_clusters = n_clusters
        self.sigma = sigma
        self.threshold = threshold
        self.epochs = epochs
        self.tries = tries
        self.min_size = min_size
        self.autoencoder = autoencoder
        self.encoder = encoder
        self.latent = latent
        self.pretrain_epochs = pretrain_epochs
        self.seed = seed
        self.device = device

    def fit(
        self,
        x: Any,
        y: ArrayLike | None = None,
        *,
        concepts: Mapping[str, Any] | None = None,
        classes: ArrayLike | None = None,
        checkpoint: str | Path | None = None,
    ) -> "BCGDEC":
        """Find the clusters of some pictures.

        Parameters
        ----------
        x : array of shape (N, channels, height, width)
            The pictures. Three axes mean one channel, and (N, features) are treated as an
            `encoder`'s output.
        y : array of shape (N,), optional
            The name that scikit-learn uses for `classes`.
        concepts : dict, optional
            For each known concept's name, its examples: pictures like those of `x`.
        classes : array of shape (N,), optional
            They only judge a try, and play no part in training. Without them there is one try.
        checkpoint : str or pathlib.Path, optional
            A folder from which an interrupted fit goes on. One with other data or settings starts
            afresh.

        Returns
        -------
        BCGDEC
            This estimator, fitted.

        Examples
        --------
        >>> import numpy as np
        >>> x = np.zeros((8, 4, 4))
        >>> x[4:] = 1  # four dark pictures, and four bright ones
        >>> concepts = {"dark": x[:2], "bright": x[-2:]}
        >>> found = BCGDEC(2, epochs=1, pretrain_epochs=2).fit(x, concepts=concepts)
        >>> np.bincount(found.labels_).tolist()
        [4, 4]
        """
        vectors = self.encoder is not None or np.ndim(x) == 2
        x = as_pictures(self._encoded(x))
        if classes is None:
            classes = y
        self.classes_ = None if classes is None else np.asarray(classes)
        shape = self.autoencoder.shape if self.autoencoder else x.shape[1:]
        sets = {
            name: _shaped(self._encoded(examples), shape, f"the concept {name!r}")
            for name, examples in (concepts or {}).items()
        }
        self._check(_shaped(x, shape, "x"))
        folder = None if checkpoint is None else Path(checkpoint, self._fingerprint(x, sets))

        # Stages 1 and 2: the latent space, and the concepts in it.
        autoencoder: Any
        if self.autoencoder is not None:
            autoencoder = copy.deepcopy(self.autoencoder)
        elif vectors:
            autoencoder = Components(x[:, 0, 0], self.latent)
        else:
            autoencoder, _ = train_autoencoder(
                x,
                latent=self.latent,
                epochs=self.pretrain_epochs,
                seed=self.seed,
                device=self.device,
                checkpoint=folder / "autoencoder" if folder else None,
            )
        encode = autoencoder.to(self.device).eval().encode
        self.concept_centroids_ = {
            name: dec.concept_centroid(predict(encode, examples, device=self.device), self.sigma)
            for name, examples in sets.items()
        }
        z = predict(encode, x, device=self.device)
        self.entropies_: list[float] = []

        seeds = np.random.default_rng(self.seed).integers(2**31, size=self.tries)
        for seed in seeds.tolist():
            # Stage 3: k-means, guidance, and joint training.
            centres = KMeans(self.n_clusters, n_init=20, random_state=seed).fit(z).cluster_centers_
            if sets:
                centres = dec.guide(centres, np.array(list(self.concept_centroids_.values())))
            model, history = dec.refine(
                dec.Clusterer(autoencoder, centres),
                x,
                epochs=self.epochs,
                seed=seed,
                device=self.device,
                checkpoint=folder / str(seed) if folder else None,
            )
            if self.classes_ is None:
                self.model_ = model
                self.history_ = history
                break
            # Stage 4: judge it, and perhaps start again.
            entropy = clusters.clustering_entropy(history.labels[-1], self.classes_)
            if entropy < min(self.entropies_, default=np.inf):
                self.model_ = model
                self.history_ = history
            self.entropies_.append(entropy)
            if entropy < self.threshold:
                break

        self._summarise()
        if self.passed_ is False:
            best = f"keeping the best, at {self.entropy_:.3f}"
            message = f"none of {self.tries} tries had an entropy below {self.threshold}; {best}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def fit_predict(
        self,
        x: Any,
        y: ArrayLike | None = None,
        *,
        concepts: Mapping[str, Any] | None = None,
        classes: ArrayLike | None = None,
        checkpoint: str | Path | None = None,
    ) -> np.ndarray:
        """Call `fit` with these arguments, and give each picture's cluster, (N,)."""
        return self.fit(x, y, concepts=concepts, classes=classes, checkpoint=checkpoint).labels_

    def transform(self, x: Any) -> np.ndarray:
        """The codes, (N, latent), that the tuned encoder gives to N pictures."""
        check_is_fitted(self, "model_")
        autoencoder = self.model_.autoencoder
        x = _shaped(self._encoded(x), autoencoder.shape, "x")
        return predict(autoencoder.encode, x, device=self.device)

    def predict(self, x: Any) -> np.ndarray:
        """Assign pictures to the cluster with the nearest centre.

        Parameters
        ----------
        x : array of shape (N, channels, height, width)
            Pictures of the same shape as those that were fitted.

        Returns
        -------
        array of shape (N,)
            Each picture's cluster, which need not be a kept one.

        Examples
        --------
        >>> import numpy as np
        >>> x = np.zeros((8, 4, 4))
        >>> x[4:] = 1  # four dark pictures, and four bright ones
        >>> found = BCGDEC(2, epochs=1, pretrain_epochs=2).fit(x, ["dark"] * 4 + ["bright"] * 4)
        >>> [cluster] = found.predict(np.full((1, 4, 4), 0.9))
        >>> found.cai_[cluster]
        'bright'
        """
        z = torch.from_numpy(self.transform(x))
        centres = torch.from_numpy(self.cluster_centers_)
        return dec.soft_assignment(z, centres).argmax(dim=1).numpy()

    def concept_sets(self, size: int = 100) -> dict[int, np.ndarray]:
        """Draw examples of each discovered concept, for `tcav`.

        Parameters
        ----------
        size : int
            The most examples to draw from a cluster.

        Returns
        -------
        dict
            For each kept cluster, an array of up to `size` positions in the `x` that was fitted.
            They have the cluster's mix of classes.

        Examples
        --------
        >>> import numpy as np
        >>> x = np.zeros((8, 4, 4))
        >>> x[4:] = 1  # four dark pictures, and four bright ones
        >>> found = BCGDEC(2, epochs=1, pretrain_epochs=2).fit(x)
        >>> sorted(np.sort(positions).tolist() for positions in found.concept_sets().values())
        [[0, 1, 2, 3], [4, 5, 6, 7]]
        """
        check_is_fitted(self, "model_")
        classes = self.labels_ if self.classes_ is None else self.classes_
        return clusters.concept_samples(self.labels_, classes, self.kept_, size, seed=self.seed)

    def typical(self, cluster: int, count: int = 8) -> np.ndarray:
        """The positions in the fitted `x` of a cluster's members, from its centre outwards.

        Parameters
        ----------
        cluster : int
            Its number, as in `labels_`.
        count : int
            The most positions to give.

        Returns
        -------
        array of int
            For a gallery, as in `plots.pictures(x[found.typical(3)])`.

        Examples
        --------
        >>> x = [[0.0], [1.0], [3.0], [20.0], [21.0]]
        >>> found = BCGDEC(2, epochs=0).fit(x)
        >>> found.typical(found.labels_[0]).tolist()
        [1, 0, 2]
        """
        check_is_fitted(self, "model_")
        members = np.flatnonzero(self.labels_ == cluster)
        if not len(members):
            raise ValueError(f"no picture lies in cluster {cluster}; see `kept_`")
        offsets = self.history_.z[-1, members] - self.cluster_centers_[cluster]
        return members[np.linalg.norm(offsets, axis=1).argsort()][:count]

    def fitted_arrays(self) -> dict[str, np.ndarray]:
        """All that `fit` found, as plain arrays for `restore`. Saving them needs no pickle."""
        check_is_fitted(self, "model_")
        arrays = {
            "centres": self.cluster_centers_,
            "entropies": np.array(self.entropies_),
            "concept names": np.array(list(self.concept_centroids_)),
            "concept centroids": np.array(list(self.concept_centroids_.values())),
            **self.history_._asdict(),
        }
        for name, weight in self.model_.autoencoder.state_dict().items():
            arrays[f"weight {name}"] = weight.cpu().numpy()
        if self.classes_ is not None:
            arrays["classes"] = self.classes_
            if self.classes_.dtype.hasobject:  # as the text of a pandas column is
                arrays["classes"] = np.array(self.classes_.tolist())
        return arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> "BCGDEC":
        """Become the fitted estimator whose `fitted_arrays` these are, without any training.

        This one must have the same constructor arguments, with an `autoencoder` among them.
        """
        if self.autoencoder is None:
            raise ValueError("`restore` needs the `autoencoder` that the fit started from")
        model = dec.Clusterer(self.autoencoder, arrays["centres"])
        names = model.autoencoder.state_dict()
        weights = {name: torch.tensor(arrays[f"weight {name}"]) for name in names}
        model.autoencoder.load_state_dict(weights)
        if self.epochs:  # training leaves the weights in this layout, which rounds differently
            model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.model_ = model.to(self.device).eval()
        self.history_ = dec.History(arrays["z"], arrays["labels"], arrays["confidence"])
        self.entropies_ = arrays["entropies"].tolist()
        concepts = arrays["concept names"].tolist()
        self.concept_centroids_ = dict(zip(concepts, arrays["concept centroids"], strict=True))
        self.classes_ = arrays.get("classes")
        self._summarise()
        return self

    def _encoded(self, x: Any) -> Any:
        return x if self.encoder is None else encoded(self.encoder, x, self.device)

    def _fingerprint(self, x: np.ndarray, sets: dict[str, np.ndarray]) -> str:
        """A name for all that decides the training."""
        settings = self.get_params(deep=False)
        del settings["encoder"]  # `x` is its output already
        if self.autoencoder:
            weights = self.autoencoder.state_dict()
            settings["autoencoder"] = [values.cpu().numpy() for values in weights.values()]
        parts = [x, *sets.values(), settings.pop("autoencoder"), repr(settings)]
        return joblib.hash([joblib.hash(part) for part in parts])

    def _check(self, x: np.ndarray) -> None:
        if not 2 <= self.n_clusters <= len(x):
            raise ValueError(f"n_clusters must be 2 to the {len(x)} points, not {self.n_clusters}")
        for name, least in [("tries", 1), ("epochs", 0), ("pretrain_epochs", 1), ("latent", 1)]:
            if getattr(self, name) < least:
                raise ValueError(f"{name} must be {least} or more, not {getattr(self, name)}")
        if self.classes_ is not None:
            clusters.class_counts(np.zeros(len(x)), self.classes_)

    def _summarise(self) -> None:
        """Set the attributes that follow from the model, its history and the classes."""
        self.labels_ = self.history_.labels[-1]
        self.cluster_centers_ = self.model_.centres.detach().cpu().numpy()
        least = clusters.cut_off(len(self.labels_)) if self.min_size is None else self.min_size
        self.kept_ = np.flatnonzero(np.bincount(self.labels_) >= max(least, 1))
        self.entropy_: float | None = min(self.entropies_, default=None)
        self.passed_ = None if self.entropy_ is None else self.entropy_ < self.threshold
        self.cai_: pd.Series | None = None
        if self.classes_ is not None:
            self.cai_ = clusters.category_association(self.labels_, self.classes_)


def _shaped(x: Any, shape: tuple[int, ...], what: str) -> np.ndarray:
    pictures = as_pictures(x, what)
    if pictures.shape[1:] != shape:
        raise ValueError(f"{what} has pictures of {pictures.shape[1:]}, not of {shape}")
    return pictures
