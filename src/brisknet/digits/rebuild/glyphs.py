"""Single marks for a pen to trace: the centre lines of MNIST's digits, and of drawn shapes.

A glyph is an array of points, (x, y, swell), about 1 tall. A stroke is as wide as the pen, plus
twice the swell. As points, a glyph can be bent freely and traced by a hairline or a marker.
"""

from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline

from brisknet.digits.rebuild.shapes import CLUTTER, DIGITS

_FINE = 64  # MNIST's pictures are enlarged to this side, to find their centre lines.


def traced(picture: np.ndarray) -> np.ndarray:
    """The ridge of a 28 x 28 digit, which swells where the ink has filled a loop."""
    blurred = _enlarger() @ picture @ _enlarger().T
    blurred /= blurred.max()
    inner = blurred[1:-1, 1:-1]
    crests = np.zeros(inner.shape, np.uint8)
    for dy, dx in (0, 1), (1, 0), (1, 1), (1, -1):
        ahead = blurred[1 + dy : _FINE - 1 + dy, 1 + dx : _FINE - 1 + dx]
        behind = blurred[1 - dy : _FINE - 1 - dy, 1 - dx : _FINE - 1 - dx]
        crests += (inner >= ahead) & (inner > behind)
    y, x = np.nonzero((crests >= 2) & (inner > 0.3))
    swell = 0.06 * (inner[y, x] - inner[y, x].mean())
    return np.column_stack([x, y, swell * _FINE]).astype(np.float32) / (_FINE * 20 / 28)


def solid(picture: np.ndarray) -> np.ndarray:
    """All the ink of a 28 x 28 digit, for a thin pen to fill in."""
    y, x = np.nonzero(picture > 0.55 * picture.max())
    return np.column_stack([x, y, picture[y, x] / 255 - 0.8]) / 20


def drawn(digit: int, random: np.random.Generator) -> np.ndarray:
    """A digit in one of its customary shapes, by an unsteady hand."""
    return _follow(DIGITS[digit][random.integers(len(DIGITS[digit]))], random)


def clutter(random: np.random.Generator) -> np.ndarray:
    """A sign, a letter or a scribble."""
    if random.random() < 0.7:
        return _follow(CLUTTER[random.integers(len(CLUTTER))], random)
    points = random.integers(10, 100, random.integers(7, 14))
    return _follow(" ".join(map(str, points)), random)


def bent(glyph: np.ndarray, slant: float, random: np.random.Generator) -> np.ndarray:
    """A glyph warped, stretched, turned and slanted, then fitted to a height or width of 1."""
    points = glyph[:, :2] - glyph[:, :2].mean(axis=0)
    waves = np.sin(points @ random.normal(0, 3, (2, 4)) + random.uniform(0, 2 * np.pi, 4))
    points = points + waves @ random.normal(0, 0.022, (4, 2))
    turn, stretch = random.normal(0, 0.09), np.exp(random.normal(0, 0.2))
    points = points @ np.array([[stretch, stretch * turn], [-turn - slant, 1]])
    points -= points.min(axis=0)
    width, height = points.max(axis=0)
    return np.column_stack([points / max(height, width / 1.6, 1e-3), glyph[:, 2]])


def _follow(shape: str, random: np.random.Generator) -> np.ndarray:
    corners, basis, strokes = _parsed(shape)
    shifts = random.normal(0, 0.2, (strokes.max() + 1, 2))[strokes]
    points = basis @ (corners + random.normal(0, random.uniform(0.15, 0.45), corners.shape))
    points = (points + shifts) / 9
    # Writers differ most in proportion: a tiny loop on a long stem, a long bar, a low waist.
    points += random.normal(0, 0.28, 2) * points * (1 - points)
    points[:, 0] *= (1 + random.normal(0, 0.3) * (points[:, 1] - 0.5)) / 1.4
    return np.column_stack([points, np.zeros(len(points))])


@cache
def _parsed(shape: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A shape's points, the matrix that makes its path from them, and each step's stroke."""
    names = sorted(set(shape.replace(",", " ").replace(";", " ").split()))
    corners = np.array([[int(name[0]), int(name[1])] for name in names], float)
    steps, strokes = [], []
    for number, stroke in enumerate(shape.split(";")):
        for curve in stroke.split(","):
            picks = np.eye(len(names))[[names.index(name) for name in curve.split()]]
            steps.append(_spline(len(picks)) @ picks)
            strokes += [number] * len(steps[-1])
    return corners, np.vstack(steps), np.array(strokes)


@cache
def _spline(points: int) -> np.ndarray:
    """The matrix that takes so many points to close steps along a smooth curve through them."""
    spline = CubicSpline(np.arange(points), np.eye(points), bc_type="natural")
    return spline(np.linspace(0, points - 1, 30 + 16 * points))


@cache
def _enlarger() -> np.ndarray:
    distance = np.linspace(0, 27, _FINE)[:, None] - np.arange(28)
    return np.exp(-0.5 * (distance / 0.85) ** 2).astype(np.float32)
