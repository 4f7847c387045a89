"""Trying every combination of the values that a user lists."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from brisknet.errors import InputError
from brisknet.fitting.options import SETTINGS, Options, parse_options
from brisknet.tuning.study import Trial

Sweep = dict[str, list[Any]]
MOST_TRIALS = 10_000


def checked_sweep(sweep: Mapping[str, Any], options: Options) -> Sweep:
    """Each setting's distinct values, in the form that Settings holds them."""
    if not isinstance(sweep, Mapping):
        raise InputError("sweep must be a dict of lists, such as {'rate': [0.01, 0.1]}.")
    checked = {}
    for name, values in sweep.items():
        is_listed = isinstance(values, Iterable) and not isinstance(values, str)
        parsed = [parse_options(options.given | {name: x}) for x in (values if is_listed else [])]
        if not parsed:
            raise InputError(f"To sweep {name}, give a list of values, not {values!r}.")
        if name not in SETTINGS or name in ("threads", "validation"):
            raise InputError(f"Only a network's settings can be swept, such as rate: not {name}.")
        if name in options.given:
            raise InputError(f"{name} is both set and swept. Leave out one or the other.")
        checked[name] = list(dict.fromkeys(each.settings.get(name) for each in parsed))
    if (count := math.prod(map(len, checked.values()))) > MOST_TRIALS:
        raise InputError(f"That sweep has {count:,} trials, and the limit is {MOST_TRIALS:,}.")
    return checked


def sweep_trials(sweep: Sweep) -> list[Trial]:
    """None is pruned: the poor ones are part of the lesson."""
    return [
        Trial(number, dict(zip(sweep, values, strict=True)), "full")
        for number, values in enumerate(itertools.product(*sweep.values()), 1)
    ]
