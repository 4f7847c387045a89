"""A trained model: predicting, scoring, saving and loading."""

from brisknet.model.metrics import Evaluation, score
from brisknet.model.model import Model

__all__ = ["Evaluation", "Model", "score"]
