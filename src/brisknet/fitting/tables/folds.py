"""Which rows each network is kept from, and then judged on."""

import math
from typing import NamedTuple

import numpy as np

from brisknet.data.tables import Table
from brisknet.data.tables.cells import quoted
from brisknet.errors import InputError

_TIME_FOLDS, _FEWEST_EARLIER = 4, 5


class Fold(NamedTuple):
    train: np.ndarray
    held: np.ndarray


def group_numbers(table: Table, column: str) -> np.ndarray:
    """A number for each row's group. A row with a blank is a group of its own."""
    ranks = table.text(column).rank("dense").cast(int).fill_null(0).to_numpy()
    groups = np.where(ranks, ranks, -np.arange(len(ranks)))
    if np.ptp(groups) == 0:
        raise InputError(f"--group needs two groups or more, but {quoted(column)} has one value.")
    return np.unique(groups, return_inverse=True)[1]


def random_folds(
    targets: np.ndarray, groups: np.ndarray | None, count: int, seed: int
) -> list[Fold]:
    """Up to `count` folds, with a fair share of each class, or with each group kept whole."""
    rng = np.random.default_rng([seed, count])
    if groups is None:
        places = _dealt(_in_order_of_target(targets, rng), count)
    else:
        sizes = np.bincount(groups)
        order = rng.permutation(len(sizes))
        places = _dealt(order[np.argsort(-sizes[order], kind="stable")], count)[groups]
    return [_fold(places != place, places == place) for place in np.unique(places)]


def hold_out(targets: np.ndarray, groups: np.ndarray | None, share: float, seed: int) -> Fold:
    """About `share` of the rows, spread fairly over the classes, or in whole groups."""
    if groups is None:
        order = _in_order_of_target(targets, np.random.default_rng(seed))
        held = np.zeros(len(order), bool)
        held[order] = np.diff(np.floor(np.arange(len(order) + 1) * share + 1e-9)) > 0
    else:
        order = np.random.default_rng(seed).permutation(groups.max() + 1)
        held = np.isin(groups, order[1:][: math.ceil(share * len(order))])
    return _fold(~held, held)


def time_folds(table: Table, column: str) -> list[Fold]:
    """The later half of the rows in spans, each to be foretold from all that came before it."""
    fix = "--time takes a column of dates or numbers."
    read = table.dates if table.holds(column) == "date" else table.numbers
    times = read(column, fix=fix).values
    if (missing := np.isnan(times)).any():
        raise InputError(f"{table.where(missing.argmax(), column)}: --time needs a value here.")
    shares = np.linspace(0.5, 1, _TIME_FOLDS, endpoint=False)
    starts = np.unique(np.quantile(times, shares, method="higher"))
    starts = starts[np.sort(times).searchsorted(starts) >= _FEWEST_EARLIER]
    if not len(starts):
        raise InputError(
            f"--time needs at least {_FEWEST_EARLIER} rows whose {quoted(column)} is earlier "
            "than some other row's."
        )
    spans = starts.searchsorted(times, "right")
    return [_fold(spans < span, spans == span) for span in range(1, len(starts) + 1)]


def _in_order_of_target(targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(len(targets))
    return order[np.argsort(targets.reshape(len(targets), -1)[order, 0], kind="stable")]


def _dealt(order: np.ndarray, count: int) -> np.ndarray:
    """Each item's fold, dealing in this order to and fro, which keeps the folds' sizes close."""
    turns, places = np.arange(len(order)) % (2 * count), np.empty(len(order), np.int32)
    places[order] = np.minimum(turns, 2 * count - 1 - turns)
    return places


def _fold(train: np.ndarray, held: np.ndarray) -> Fold:
    return Fold(np.flatnonzero(train), np.flatnonzero(held))
