"""The one training loop, with its checkpoints and optimisers."""

from radarxai.training.loop import Recipe, fit, optimise, predict

__all__ = ["Recipe", "fit", "optimise", "predict"]
