"""The textbook's rule as a choice of optimizer."""

from brisknet.engine import Network
from brisknet.engine.textbook_trainer import TextbookTrainer
from brisknet.errors import InputError
from brisknet.training.settings import Settings

# The rule has no place for these options, and must not seem to honour them.
_FIXED = {"batch": 1, "momentum": 0, "decay": 0, "l2": 0, "dropout": 0, "smoothing": 0}


def textbook_learner(network: Network, settings: Settings) -> TextbookTrainer:
    needed = [f"{name} {only}" for name, only in _FIXED.items() if getattr(settings, name) != only]
    if settings.loss not in ("auto", "squared_error"):
        needed.append("loss squared_error")
    if needed:
        raise InputError(
            f"The textbook's rule works only with {', '.join(needed)}. "
            "For other values, choose another optimizer, such as sgd."
        )
    return TextbookTrainer(network)
