"""Concept-based explanations for any torch model: TCAV, and BCG-DEC to discover concepts."""

from radarxai.concepts.autoencoder import Autoencoder, train_autoencoder
from radarxai.concepts.bcgdec import BCGDEC
from radarxai.concepts.clusters import category_association, clustering_entropy
from radarxai.concepts.dec import concept_centroid
from radarxai.concepts.experiment import Experiment
from radarxai.concepts.sensitivities import sensitivity
from radarxai.concepts.tcav import tcav

__all__ = [
    "BCGDEC",
    "Autoencoder",
    "Experiment",
    "category_association",
    "clustering_entropy",
    "concept_centroid",
    "sensitivity",
    "tcav",
    "train_autoencoder",
]
