"""Training cells: lines are written, then cut as the reader cuts them, and each span is labelled.

So the network learns to refuse the very fragments and pairs that the reader will offer it, and
learns each digit with the stubs that its neighbours leave on it.
"""

import numpy as np
from scipy import ndimage

from brisknet.digits.cuts import HEIGHT, Spans, cut, ink_left_of, whole_cell
from brisknet.digits.rebuild import glyphs
from brisknet.engine.compiler import array, entry

NOT_A_DIGIT, BADLY_CUT = 10, 11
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
            make = self._from_line if (draw := self.random.random()) < 0.045 else self._lone
            new, found = self._smudge() if draw > 0.975 else make()
            end = min(filled + len(new), count)
            cells[filled:end], labels[filled:end] = new[: end - filled], found[: end - filled]
            filled = end
        return cells.reshape(count, -1), labels

    def _lone(self) -> tuple[np.ndarray, np.ndarray]:
        layers, digits = self.line(1)
        return whole_cell(self._worn(layers[0])), digits

    def _smudge(self) -> tuple[np.ndarray, np.ndarray]:
        """A blot, a shadow, speckle or the grain of wood."""
        random = self.random
        clouds = ndimage.gaussian_filter(self._patch(_ROWS), random.uniform(0.5, 9, 2))
        y, x = np.ogrid[-1 : 1 : _ROWS * 1j, -1 : 1 : _ROWS * 1j]
        width, height = random.uniform(0.35, 0.7, 2)
        mound = 1 - (x / width) ** 2 - ((y + random.normal(0, 0.3) * x) / height) ** 2
        heights = mound + clouds / clouds.std() * random.uniform(0.1, 1.5) * (mound > -0.5)
        strip = np.clip(heights * random.uniform(1, 6), 0, 1).astype(np.float32)
        return whole_cell(strip), np.array([NOT_A_DIGIT])

    def _patch(self, columns: int) -> np.ndarray:
        y, x = self.random.integers(np.subtract(self._grain.shape, (_ROWS, columns)))
        return self._grain[y : y + _ROWS, x : x + columns]

    def _from_line(self) -> tuple[np.ndarray, np.ndarray]:
        layers, digits = self.line(6)
        spans = cut(self._worn(layers.max(axis=0)))
        labels = _label(spans, layers, digits)
        labels[(labels == NOT_A_DIGIT) & ~spans.is_whole] = BADLY_CUT
        chance = np.where(spans.is_whole, 0.55, np.where(labels == BADLY_CUT, 0.05, 0.3))
        kept = (labels != _UNSURE) & (self.random.random(len(labels)) < chance)
        return spans.cells(kept), labels[kept]

    def line(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        """A strip in one hand, as a layer for each mark, and what each mark is."""
        random = self.random
        pen = np.exp(random.uniform(np.log(1.8), np.log(8.0)))
        slant = random.normal(0.06, 0.16)
        spacing = random.uniform(-0.08, 0.1) if random.random() < 0.6 else 0.25
        digits = _MARKS[random.integers(len(_MARKS), size=length)]
        if length > 1 and random.random() < 0.2:  # Sums of money end in runs of zeros.
            digits[random.integers(1, 4) :] = 0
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
            if random.random() < 0.03:
                points = np.vstack([points, self._retraced(points)])
            if random.random() < 0.05:
                points = np.vstack([points, self._speck(points)])
            if digit == 0 and length > 1 and random.random() < 0.25:
                _trace[np.float32](self._ligature(points).astype(np.float32), layer)
            _trace[np.float32](points.astype(np.float32, "C"), layer)
            np.maximum.at(edge, points[:, 1].astype(int).clip(0, _ROWS - 1), points[:, 0])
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
            return glyphs.solid(self.pictures[index]), max(2.8, pen - 3)
        if index not in self._ridges:
            self._ridges[index] = glyphs.traced(self.pictures[index])
        return self._ridges[index], pen

    def _broken(self, points: np.ndarray) -> np.ndarray:
        """The points without those near one of them, as when a pen skips."""
        offsets = points[:, :2] - points[self.random.integers(len(points)), :2]
        kept = np.hypot(*offsets.T) > self.random.uniform(2, 4.5)
        return points[kept] if kept.any() else points

    def _retraced(self, points: np.ndarray) -> np.ndarray:
        """A second pass of the pen, which never quite follows the first."""
        phases = points[:, 1::-1] / 12 + self.random.uniform(0, 2 * np.pi, 2)
        return points + np.pad(2.5 * np.sin(phases), ((0, 0), (0, 1)))

    def _speck(self, points: np.ndarray) -> np.ndarray:
        return points[self.random.integers(len(points))] + self.random.uniform(-1, 1, 3) * (7, 7, 0)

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
            grain = self._patch(strip.shape[1])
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


@entry(lambda real: (array(real, 2), array(real, 2, writable=True)))
def _trace(points: np.ndarray, layer: np.ndarray) -> None:
    """Put a smooth-edged dot on `layer` at each x, y and radius."""
    rows, columns = layer.shape
    for point in range(len(points)):
        x, y, radius = points[point, 0], points[point, 1], points[point, 2]
        for row in range(max(int(y - radius), 0), min(int(y + radius) + 2, rows)):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 2, columns)):
                cover = radius + 0.5 - np.sqrt((row - y) ** 2 + (column - x) ** 2)
                layer[row, column] = max(layer[row, column], min(cover, 1.0))
