"""The errors that Brisknet raises on purpose. Each message is a sentence for the user."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Data, a file or a setting that cannot be used."""


class DivergenceError(InputError):
    """Training drove the weights beyond what a number can hold."""


class MissingExtraError(ImportError):
    """An optional feature's packages are not installed."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that comes with one of Brisknet's extras, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the {extra} extra. "
            f'In Brisknet\'s folder, run: pip install ".[{extra}]"'
        ) from error
