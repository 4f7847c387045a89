"""A picture of a reading: the boxes drawn on the photo, above the cells that the network saw."""

from PIL import Image, ImageDraw

from brisknet.digits.cells import CELL
from brisknet.digits.pictures import Picture, upright
from brisknet.digits.results import Digit, Reading

_WIDTHS = 640, 1600  # The least and the most.
_TILE, _GAP, _CAPTION = 2 * CELL, 8, 18
_SURE, _DOUBTFUL = "#0b7a43", "#c2410c"


def annotated(picture: Picture, reading: Reading) -> Image.Image:
    """Draw what `read_digits` made of a picture. Digits below 90% confidence are orange."""
    photo, (full_width, full_height) = upright(picture, "RGB")
    scale = min(max(_WIDTHS[0] / max(reading.size), 1), _WIDTHS[1] / max(reading.size))
    photo = photo.resize((max(round(full_width * scale), 1), max(round(full_height * scale), 1)))
    width = max(photo.width, _WIDTHS[0])
    rows = _rows(reading, (width - _GAP) // (_TILE + _GAP))
    row_height = _TILE + _CAPTION + _GAP
    page = Image.new("RGB", (width, photo.height + _GAP + len(rows) * row_height), "white")
    page.paste(photo)

    draw = ImageDraw.Draw(page)
    for digit in reading.digits:
        left, top, right, bottom = (side * scale for side in digit.box)
        draw.rectangle((left - 2, top - 2, right + 2, bottom + 2), outline=_colour(digit), width=2)
        size = min(max((bottom - top) / 3, 12), 28)
        corner = max(left - 2, 0), max(top - 3 - 1.15 * size, 0)
        draw.rectangle((*corner, corner[0] + 0.9 * size, corner[1] + 1.15 * size), _colour(digit))
        draw.text((corner[0] + 0.16 * size, corner[1]), str(digit.digit), "white", font_size=size)
    for row_number, row in enumerate(rows):
        y = photo.height + _GAP + row_number * row_height
        for column, digit in enumerate(row):
            x = _GAP + column * (_TILE + _GAP)
            cell = Image.fromarray(digit.cell).resize((_TILE, _TILE), Image.Resampling.NEAREST)
            page.paste(cell, (x, y))
            caption = f"{digit.digit}  {digit.confidence:.0%}"
            draw.text((x, y + _TILE + 2), caption, _colour(digit), font_size=13)
    return page


def _rows(reading: Reading, most: int) -> list[list[Digit]]:
    """A row for each line, wrapped where it is too long."""
    rows: list[list[Digit]] = []
    for digit in reading.digits:
        if not rows or len(rows[-1]) == most or rows[-1][0].line != digit.line:
            rows.append([])
        rows[-1].append(digit)
    return rows


def _colour(digit: Digit) -> str:
    return _SURE if digit.confidence >= 0.9 else _DOUBTFUL
