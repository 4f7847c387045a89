"""Which of a table's columns matter to a model, found by shuffling each in turn."""

from typing import TYPE_CHECKING, Any

import numpy as np

from brisknet.errors import InputError
from brisknet.features.columns import ColumnEncoder
from brisknet.model.metrics import score

if TYPE_CHECKING:
    from brisknet.model import Model

_ROWS = 2_000
_MOST_COLUMNS = 50


def column_importance(model: "Model", data: Any) -> dict[str, float]:
    """How much the error rate, or the RMSE, rises with each column shuffled; the largest first.

    A large table is sampled, and a small one is shuffled several times. Of a wide one, only the
    columns with the heaviest weights are tried.
    """
    encoder, rng = model.encoder, np.random.default_rng(0)
    if not isinstance(encoder, ColumnEncoder):
        raise InputError("Only a model of a table has columns to rank.")
    table = encoder.adapt(next(iter(model.splits(data))))
    table = table.take(np.sort(np.resize(rng.permutation(len(table)), _ROWS)))
    signals, truth = encoder.read(table)[0], encoder.answers(table, model.target.names)

    def error(signals: np.ndarray) -> float:
        outputs = model.forward(encoder.encode_signals(signals, {}))
        name, value = score(model.target, truth, outputs).headline
        return 1 - value if name == "accuracy" else value

    usual, order, rises = error(signals), rng.permutation(_ROWS), {}
    for index in _heaviest(model, encoder, signals):
        shuffled, span = signals.copy(), encoder.spans[index]
        shuffled[:, span] = signals[:, span][order]
        rises[encoder.features[index].name] = error(shuffled) - usual
    return dict(sorted(rises.items(), key=lambda item: -item[1]))


def _heaviest(model: "Model", encoder: ColumnEncoder, signals: np.ndarray) -> np.ndarray:
    rows = encoder.inputs.spread(signals[::4])
    spreads = (rows.values.toarray() if rows.is_sparse else rows.values).var(axis=0)
    weights = sum(np.sum(network.weights[0] ** 2, axis=1) for network in model.networks)
    heft = np.bincount(encoder.inputs.owners, spreads * weights)
    return np.sort(np.argsort(-heft)[:_MOST_COLUMNS])
