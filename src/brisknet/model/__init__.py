"""A trained model: predicting, scoring, saving and loading."""

from brisknet.model.model import Model

__all__ = ["Model"]
