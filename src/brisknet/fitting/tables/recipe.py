"""The `default` and `best` recipes for tables: settings that follow from the data."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from brisknet.features.targets import Classes, Target
from brisknet.training.settings import Settings


class Effort(NamedTuple):
    members: int
    hidden: tuple[int, ...]
    steps: int  # for a table of up to _USUAL_ROWS
    epochs: int  # at most
    bins: int  # at most, for one number
    ramps: int  # for all numbers: a wide table gets fewer bins for each


EFFORTS = {
    "default": Effort(6, (128, 128), steps=1_200, epochs=200, bins=48, ramps=512),
    "best": Effort(12, (256, 256), steps=3_000, epochs=400, bins=128, ramps=1_024),
}
_USUAL_ROWS, _USUAL_BATCH, _USUAL_RATE = 20_000, 256, 0.03
_FEWEST_STEPS, _SMALLEST_BATCH = 200, 16
_ROWS_A_BIN = 20
USUAL_NOISE = 0.12


def suggest_variation(recipe: str, settings: Settings, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """How every second member differs. Some tables suit a smooth network, and a mix suits most."""
    if recipe != "best":
        return {}
    smoother = {"activation": "silu", "decay": 2 * settings.decay}
    return {} if smoother.keys() & chosen.keys() else smoother


def suggest_bins(recipe: str, rows: int, numbers: int) -> int:
    effort = EFFORTS.get(recipe, EFFORTS["default"])
    return min(effort.bins, effort.ramps // max(numbers, 1), rows // _ROWS_A_BIN)


def suggest_size(recipe: str, rows: int, noise: float, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Layers, batch and epochs, for a network that trains on `rows` rows, given `chosen`."""
    effort, growth = EFFORTS[recipe], max(1, rows / _USUAL_ROWS)
    batches = math.ceil(rows / (_USUAL_BATCH * min(4, round(growth**0.3))))
    if "epochs" in chosen:  # A few passes over a small table must still make enough steps.
        batches = max(batches, min(_FEWEST_STEPS // chosen["epochs"], rows // _SMALLEST_BATCH))
    batch = math.ceil(rows / batches)  # with no short one at the end
    rows_seen = effort.steps * _USUAL_BATCH * growth**0.6
    rows_seen *= min(math.sqrt(USUAL_NOISE / max(noise, 1e-9)), 1.25)  # Long runs learn noise.
    rows_seen *= math.sqrt((chosen.get("batch", batch) or rows) / batch)
    epochs = min(max(round(rows_seen / rows), 2), effort.epochs)
    return {"hidden": effort.hidden, "batch": batch, "epochs": epochs}


def suggest_learning(
    target: Target, noise: float, rows: int, chosen_batch: int | None
) -> dict[str, Any]:
    """`noise` is the share of the target that a quick model cannot explain."""
    # Like a prior, decay should weigh much with a few noisy rows and little with many clean ones.
    decay = min(60 * noise**0.75 / math.sqrt(rows), 1.5)
    gentler = math.sqrt(min((chosen_batch or _USUAL_BATCH) / _USUAL_BATCH, 1))
    slower = max(min(rows / 10_000, 1) ** 0.25, 0.5)  # but with as much decay at each step
    return {
        "rate": round(_USUAL_RATE * gentler * slower, 4),
        "beta2": 0.95,
        "decay": round(decay * gentler / slower, 4),
        "smoothing": 0.05 if isinstance(target, Classes) else 0.0,
    }
