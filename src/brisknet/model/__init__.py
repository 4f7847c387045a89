"""A trained model: predicting, scoring, saving and loading."""

from brisknet.data import is_model_file
from brisknet.model.metrics import Evaluation, score
from brisknet.model.model import Model, load

__all__ = ["Evaluation", "Model", "is_model_file", "load", "score"]
