import io

import pytest
from PIL import ExifTags, Image, ImageDraw

from brisknet.web.app import create_app


@pytest.fixture(scope="session")
def app():
    return create_app()


@pytest.fixture(scope="session")
def strokes():
    """The number 742, on a sheet of 800 x 600."""
    return [
        [(130, 200), (190, 198), (255, 200), (215, 290), (175, 400)],
        [(390, 195), (360, 260), (330, 325), (390, 322), (455, 320)],
        [(425, 215), (422, 310), (420, 405)],
        [(535, 235), (570, 198), (620, 200), (640, 245), (605, 320), (535, 400), (670, 398)],
    ]


@pytest.fixture(scope="session")
def photo(strokes):
    """Those strokes as a TIFF, which browsers cannot show, stored on its side as a phone would."""
    image = Image.new("RGB", (800, 600), "ivory")
    for stroke in strokes:
        ImageDraw.Draw(image).line(stroke, "navy", 9, "curve")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    image.rotate(90, expand=True).save(
        file := io.BytesIO(), "tiff", exif=exif, compression="packbits"
    )
    return file.getvalue()
