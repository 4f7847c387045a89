"""Training cells: lines are written, then cut as the reader cuts them, and each span is labelled.

So "not a digit" is learnt from the very fragments and pairs that the reader will meet, and a digit
is learnt with the stubs that its neighbours leave on it.
"""

import numpy as np
from numba import njit
from scipy import ndimage

from brisknet.digits.cuts import HEIGHT, Spans, cut, ink_left_of, uncut
from brisknet.digits.rebuild import glyphs

NOT_A_DIGIT = 10
_ROWS = 2 * HEIGHT
_UNSURE = -1
_MARKS = np.repeat(np.arange(11), [4, 4, 3, 3, 3, 3, 3, 3, 3, 3, 2])  # As often as each is written.


class Writer:
    """Writes lines of digits in ever new hands, half of them from MNIST and half drawn."""

    def __init__(self, pictures: np.ndarray, labels: np.ndarray, seed: int) -> None:
        self.pictures, self.labels = pictures.reshape(-1, 28, 28), labels
        self.random = np.random.default_rng(seed)
        self._by_digit = [np.flatnonzero(labels == digit) for digit in range(10)]
        self._ridges: dict[int, np.ndarray] = {}
        noise = ndimage.gaussian_filter(self.random.normal(size=(500, 2000)), 1.0)
        self._grain = (noise / noise.std()).astype(np.float32)

    def cells(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """So many cells, as rows of pixels, and their labels."""
        cells, labels = np.empty((count, 28, 28), np.uint8), np.empty(count, np.int64)
        filled = 0
        while filled < count:
            # Cutting a line is slow, and a line gives far more fragments than digits.
            new, found = self._from_line() if self.random.random() < 0.045 else self._lone()
            end = min(filled + len(new), count)
            cells[filled:end], labels[filled:end] = new[: end - filled], found[: end - filled]
            filled = end
        return cells.reshape(count, -1), labels

    def _lone(self) -> tuple[np.ndarray, np.ndarray]:
        layers, digits = self.line(1)
        return uncut(self._worn(layers[0])).cells(), digits

    def _from_line(self) -> tuple[np.ndarray, np.ndarray]:
        layers, digits = self.line(6)
        spans = cut(self._worn(layers.max(axis=0)))
        labels = _label(spans, layers, digits)
        whole = ~spans.severs[spans.ends].any(axis=1)
        chance = np.where(whole, 0.6, np.where(labels == NOT_A_DIGIT, 0.13, 0.5))
        kept = (labels != _UNSURE) & (self.random.random(len(labels)) < chance)
        return spans.cells(kept), labels[kept]

    def line(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        """A strip in one hand, as a layer for each mark, and what each mark is."""
        random = self.random
        pen = np.exp(random.uniform(np.log(1.8), np.log(7.0)))
        slant = random.normal(0.06, 0.16)
        spacing = random.uniform(-0.08, 0.1) if random.random() < 0.6 else 0.25
        digits = _MARKS[random.integers(len(_MARKS), size=length)]
        layers = np.zeros((length, _ROWS, length * 2 * HEIGHT + HEIGHT), np.float32)
        edge = np.full(_ROWS, -np.inf)  # How far right each row's ink reaches.
        start = right = HEIGHT / 3
        for layer, digit in zip(layers, digits, strict=True):
            glyph, width = self._glyph(digit, pen)
            size = HEIGHT * min(max(random.normal(0.97, 0.13), 0.6), 1.3)
            points = glyphs.bent(glyph, slant, random) * size
            points[:, 1] += (_ROWS - points[:, 1].max()) / 2 + random.uniform(-5, 5)
            rows = points[:, 1].astype(int)
            # Slide the mark left until it meets its neighbour, then leave the hand's gap.
            contact = max((edge[rows] - points[:, 0]).max(), right - 0.3 * HEIGHT)
            start = max(contact + pen + HEIGHT * random.normal(spacing, 0.08), start + pen)
            points[:, 0] += start
            points[:, 2] = np.maximum(points[:, 2] + width / 2, 0.8)
            if random.random() < 0.1:
                points = self._broken(points)
            _trace(points, layer)
            if digit == 0 and length > 1 and random.random() < 0.25:
                _trace(self._ligature(points), layer)
            np.maximum.at(edge, points[:, 1].astype(int), points[:, 0])
            right = points[:, 0].max()
        return np.ascontiguousarray(layers[:, :, : int(right + 0.5 * HEIGHT)]), digits

    def _glyph(self, digit: int, pen: float) -> tuple[np.ndarray, float]:
        """A mark, and the width of pen to trace it with."""
        if digit == NOT_A_DIGIT:
            return glyphs.clutter(self.random), pen
        if self.random.random() < 0.45:
            return glyphs.drawn(digit, self.random), pen
        index = self._by_digit[digit][self.random.integers(len(self._by_digit[digit]))]
        if pen > 4:
            return glyphs.solid(self.pictures[index]), 2.8
        if index not in self._ridges:
            self._ridges[index] = glyphs.traced(self.pictures[index])
        return self._ridges[index], pen

    def _broken(self, points: np.ndarray) -> np.ndarray:
        """The points without those near one of them, as when a pen skips."""
        offsets = points[:, :2] - points[self.random.integers(len(points)), :2]
        kept = np.hypot(*offsets.T) > self.random.uniform(2, 4.5)
        return points[kept] if kept.any() else points

    def _ligature(self, points: np.ndarray) -> np.ndarray:
        """The stroke that runs on from the top of a zero to the next digit."""
        top = points[points[:, 1].argmin()]
        reach = points[:, 0].max() - top[0] + self.random.uniform(3, 14)
        along = np.linspace(0, 1, 40)[:, None]
        return top + along * (reach, 0, 0) + np.sin(3 * along) * (0, self.random.uniform(0, 5), 0)

    def _worn(self, strip: np.ndarray) -> np.ndarray:
        """The strip as a camera might see it: blurred, grainy, with the remains of a rule."""
        random = self.random
        if random.random() < 0.08:
            row = random.integers(HEIGHT // 2, _ROWS - HEIGHT // 2)
            near = ndimage.maximum_filter1d(strip[row], 2 * random.integers(1, 5) + 1)
            strip[row : row + 2] = np.maximum(strip[row : row + 2], near * random.uniform(0.3, 1))
        if random.random() < 0.3:
            strip = ndimage.gaussian_filter(strip, random.uniform(0.6, 1.8))
            strip = np.clip(1.6 * strip / strip.max() - 0.35, 0, 1)
        if random.random() < 0.5:
            y, x = random.integers(400), random.integers(1400)
            grain = self._grain[y : y + _ROWS, x : x + strip.shape[1]]
            strip = strip * np.clip(0.9 + random.uniform(0.05, 0.3) * grain, 0, 1)
        return strip.astype(np.float32)


def _label(spans: Spans, layers: np.ndarray, digits: np.ndarray) -> np.ndarray:
    """For each span, the digit that it holds nearly all of, with little else."""
    before = np.array([ink_left_of(layer, spans.seams) for layer in layers]).T
    inside = before[spans.ends[:, 1]] - before[spans.ends[:, 0]]
    union = inside.sum(axis=1, keepdims=True) + layers.sum(axis=(1, 2)) - inside
    overlap = inside / union
    best, match = overlap.max(axis=1), overlap.argmax(axis=1)
    # The best cut of a tangled digit counts as that digit, even if it is a poor one.
    needed = np.clip(overlap.max(axis=0) - 0.06, 0.72, 0.9)[match]
    labels = np.where(best >= needed, digits[match], NOT_A_DIGIT)
    labels[(best < needed) & (best > needed - 0.14)] = _UNSURE
    # Part of a 1 is still a 1, and the reader itself passes over anything small.
    labels[(best < needed) & (digits[match] == 1) & (inside.max(1) > 0.9 * inside.sum(1))] = _UNSURE
    labels[(spans.boxes[:, 2:] - spans.boxes[:, :2]).max(axis=1) < 0.35 * HEIGHT] = _UNSURE
    return labels


@njit(cache=True)
def _trace(points: np.ndarray, layer: np.ndarray) -> None:
    """Put a smooth-edged dot on `layer` at each x, y and radius."""
    rows, columns = layer.shape
    for point in range(len(points)):
        x, y, radius = points[point, 0], points[point, 1], points[point, 2]
        for row in range(max(int(y - radius), 0), min(int(y + radius) + 2, rows)):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 2, columns)):
                cover = radius + 0.5 - np.sqrt((row - y) ** 2 + (column - x) ** 2)
                layer[row, column] = max(layer[row, column], min(cover, 1.0))
