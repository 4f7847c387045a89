"""The settings to search, as steps away from those that the recipe chose for the data."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

Point = dict[str, float]

# In doublings, but for the last two. Half of dropout's range stands for none, and most of that of
# bins for the recipe's own number.
_RANGES = {
    "hidden": (-2.0, 2.0),
    "epochs": (-1.5, 2.0),
    "rate": (-2.5, 1.5),
    "decay": (-3.0, 3.0),
    "l2": (-7.0, 5.0),
    "dropout": (-0.3, 0.3),
    "bins": (-1.0, 2.0),
}
# Where to look from, if the recipe has none.
_USUAL = {"decay": 0.02, "l2": 0.001}
# What most often helps: for clean data, more of everything, and for noisy data, less.
OPENINGS: list[Point] = [
    {"hidden": 1, "epochs": 1, "rate": -0.7},
    {"hidden": 1, "epochs": 1, "rate": -0.7, "bins": -1},
    {"hidden": 0.6, "epochs": 1, "rate": -0.7, "decay": -0.7, "layers": 3},
    {"hidden": -1, "rate": -1.5, "decay": 1.5},
]


@dataclass(frozen=True)
class Space:
    """centre: every setting of the first trial. fixed: those that are not to be searched.

    most_work: how many times the first trial's work another may take.
    carried: choices of the recipe's that are too costly to make again in each trial.
    """

    centre: Mapping[str, Any]
    fixed: Collection[str]
    most_work: float
    carried: dict[str, Any] = field(default_factory=dict)

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        optimizer, hidden = self.centre["optimizer"], self.centre["hidden"]
        unused = {*self.fixed, "l2" if optimizer == "adamw" else "decay"}
        if optimizer == "textbook":
            unused |= {"l2", "dropout", "layers"}
        if not hidden:
            unused |= {"hidden", "dropout"}
        if not self.centre["bins"]:
            unused.add("bins")
        ranges: dict[str, BaseDistribution] = {
            name: FloatDistribution(*ends) for name, ends in _RANGES.items() if name not in unused
        }
        if not unused & {"hidden", "layers"}:
            ranges["layers"] = IntDistribution(1, max(3, len(hidden)))
        return ranges

    def point(self, steps: Point) -> Point:
        """The centre, moved by those of the steps that the space allows."""
        centre = {"layers": len(self.centre["hidden"])}
        return {name: steps.get(name, centre.get(name, 0)) for name in self.distributions}

    def settings(self, point: Point) -> dict[str, Any]:
        centre = self.centre
        chosen: dict[str, Any] = {}
        if "hidden" in point:
            chosen["hidden"] = self._hidden(point)
        if "epochs" in point:
            growth = _work(chosen.get("hidden", centre["hidden"])) / _work(centre["hidden"])
            factor = min(2 ** point["epochs"], self.most_work / growth)
            chosen["epochs"] = max(1, round(centre["epochs"] * factor))
        for name in ("rate", "decay", "l2"):
            if name in point:
                chosen[name] = float(f"{(centre[name] or _USUAL[name]) * 2 ** point[name]:.2g}")
        if "dropout" in point:
            chosen["dropout"] = round(max(point["dropout"], 0.0), 2)
        if "bins" in point:
            chosen["bins"] = round(centre["bins"] * (1 + min(point["bins"], 0)) ** 2)
        return chosen | self.carried

    def _hidden(self, point: Point) -> tuple[int, ...]:
        sizes = list(self.centre["hidden"])
        layers = int(point.get("layers", len(sizes)))
        sizes = (sizes + sizes[-1:] * layers)[:layers]
        scale = 2 ** point["hidden"]
        while _work([size * scale for size in sizes]) > self.most_work * _work(
            self.centre["hidden"]
        ):
            scale *= 0.9
        return tuple(_tidy(size * scale) for size in sizes)


def _work(hidden: Any) -> float:
    """Roughly an epoch's: the weights, with as many inputs and outputs as are usual."""
    return sum(map(math.prod, pairwise((400, *hidden, 16))))


def _tidy(size: float) -> int:
    """A layer's size, in whole vectors unless it is tiny."""
    return 16 * round(size / 16) if size > 24 else max(1, round(size))
