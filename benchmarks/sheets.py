"""Generated photos of handwriting, with the faults of real ones. The tests use them too."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from brisknet.digits.rebuild import glyphs

_OVERSAMPLING = 2


@dataclass(frozen=True)
class Sheet:
    """Lengths are in pixels. `gap` is the space between digits, as a share of their height."""

    text: str = ""
    size: tuple[int, int] = (800, 600)
    height: float = 70
    pen: float = 4
    gap: float = 0.25
    leading: float = 1.8
    ink: tuple[int, int, int] = (30, 35, 90)
    paper: tuple[int, int, int] = (228, 224, 214)
    ruled: float = 0  # The distance between rules.
    squared: bool = False
    rule: tuple[int, int, int] = (130, 150, 185)
    rule_width: float = 1.5
    turn: float = 0  # Degrees, anticlockwise.
    shadow: bool = False
    creases: bool = False
    table: bool = False
    noise: float = 3
    seed: int = 0

    def photo(self) -> Image.Image:
        random = np.random.default_rng(self.seed)
        width, height = self.size
        # Drawn on a larger sheet, so that turning it leaves no corner bare.
        side = int(np.hypot(width, height)) if self.turn else 0
        canvas = max(width, side), max(height, side)
        image = Image.new("RGB", [_OVERSAMPLING * each for each in canvas], self.paper)
        if self.ruled:
            self._rule(image, random)
        self._write(image, random)
        image = image.reduce(_OVERSAMPLING)
        if self.table:
            image = self._on_table(image, random)
        left, top = (canvas[0] - width) // 2, (canvas[1] - height) // 2
        image = image.rotate(self.turn, Image.Resampling.BICUBIC)
        image = image.crop((left, top, left + width, top + height))
        pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.6))) * self._light(random)
        pixels += self.noise * random.standard_normal((height, width, 1), np.float32)
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))

    def _rule(self, image, random):
        draw, reach = ImageDraw.Draw(image), max(image.size)
        style = {"fill": self.rule, "width": round(_OVERSAMPLING * self.rule_width)}
        for at in np.arange(random.random(), reach / self.ruled) * self.ruled * _OVERSAMPLING:
            draw.line([0, at, reach, at * 1.02], **style)  # They fan out, as in perspective.
            if self.squared:
                draw.line([at, 0, at * 1.02, reach], **style)

    def _write(self, image, random):
        draw, lines = ImageDraw.Draw(image), self.text.splitlines()
        size, radius = _OVERSAMPLING * self.height, _OVERSAMPLING * self.pen / 2
        for number, line in enumerate(lines):
            strokes, x = [], 0.0
            for character in line:
                if character != " ":
                    points = _glyph(int(character), random) + np.array([x, random.normal(0, 0.03)])
                    strokes.append(points)
                    x = points[:, 0].max() + self.pen / self.height
                x += self.gap + 0.7 * (character == " ")
            corner = -(x - self.gap) / 2, (number - (len(lines) - 1) / 2) * self.leading - 0.5
            for centre in (np.vstack(strokes) + corner) * size + np.divide(image.size, 2):
                draw.ellipse([*(centre - radius), *(centre + radius)], self.ink)

    def _on_table(self, image, random):
        wood = _clouds(image.size, (4, 90), random)[..., None] * (14, 10, 7) + (85, 55, 35)
        table = Image.fromarray(wood.clip(0, 255).astype(np.uint8))
        margins = np.subtract(image.size, np.multiply(self.size, 0.84)) / 2
        box = (*margins.astype(int), *(image.size - margins).astype(int))
        table.paste(image.crop(box), box)
        return table

    def _light(self, random):
        light = 0.92 + 0.04 * _clouds(self.size, (3, 3), random)
        if self.shadow:
            light *= 0.72 + 0.26 * np.tanh(8 * _clouds(self.size, (3, 3), random))
        x, y = np.arange(self.size[0]), np.arange(self.size[1])[:, None]
        for _ in range(4 * self.creases):
            angle, (left, top) = random.uniform(0, np.pi), random.random(2) * self.size
            off = (x - left) * np.cos(angle) + (y - top) * np.sin(angle)
            fold = 0.12 * np.exp(-((off / 2.5) ** 2)) + 0.06 * np.tanh(off) * np.exp(-abs(off) / 25)
            light *= 1 - fold * _clouds(self.size, (5, 5), random).clip(0, 1.3)
        return light[..., None]


def _clouds(size, grid, random):
    coarse = Image.fromarray(random.standard_normal(grid[::-1], np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))


def _glyph(digit, random):
    """One of the plainer digits of MNIST's test set, as points 1 tall, from the origin."""
    pictures = _plain_digits()[digit]
    points = glyphs.traced(pictures[random.integers(len(pictures))])[:, :2]
    # Points between the neighbouring ones keep a hairline whole at any size.
    steps = points[:, None] - points
    one, other = np.nonzero(np.triu(np.hypot(steps[..., 0], steps[..., 1]) < 0.05))
    points = np.vstack([points[other] + share * steps[one, other] for share in (0.2, 0.5, 0.8)])
    points = np.unique(((points - points.min(axis=0)) * 200).round(), axis=0)
    return points / points[:, 1].max()


@cache
def _plain_digits():
    """For each digit, the ten pictures that are most like its mean."""
    from brisknet.data import open_dataset

    test = open_dataset("mnist-sample").test
    plain = []
    for digit in range(10):
        pictures = test.images[test.labels == digit].astype(np.float32)
        distances = ((pictures - pictures.mean(axis=0)) ** 2).sum(axis=(1, 2))
        plain.append(pictures[distances.argsort()[:10]])
    return plain
