"""Telling a slip of the keyboard from a long tail."""

import numpy as np

_TAIL = 0.02
_LEAP = 10


def usual_range(values: np.ndarray) -> tuple[float, float]:
    """The least and greatest of some finite numbers, leaving out a few that stand far apart.

    Those are in the outermost fiftieth, past a tenfold leap in the distance from the far end of
    the bulk. A skewed column thins out gradually, and keeps its tail.
    """
    ordered = np.sort(values)
    if len(ordered) < 8:
        return float(ordered[0]), float(ordered[-1])
    return -_usual_top(-ordered[::-1]), _usual_top(ordered)


def _usual_top(ordered: np.ndarray) -> float:
    count = 1 + int(_TAIL * len(ordered))
    tail = ordered[-count - 1 :]
    distances = tail - ordered[count]
    # A rare value in a column that is otherwise constant is all that the column has to say.
    leaps = (distances[1:] > _LEAP * distances[:-1]) & (distances[:-1] > 0)
    return float(tail[leaps.argmax() if leaps.any() else -1])
