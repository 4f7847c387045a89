"""The same picture in every form that it comes in, and input that is no picture."""

import io
import struct
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import ExifTags, Image, ImageOps
from scipy import ndimage
from sheets import Sheet

from brisknet import InputError, read_digits
from brisknet.digits import filters, ink
from brisknet.digits.regions import find_regions
from brisknet.errors import MissingExtraError

TEXT = "2746"
# For each EXIF orientation, what a camera did to the upright picture.
STORED = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 5: "TRANSPOSE", 6: "ROTATE_90", 8: "ROTATE_270"}


@pytest.fixture(scope="module")
def photo():
    return Sheet(TEXT, (400, 160)).photo()


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def boxes(reading):
    assert reading.text == TEXT
    return np.array([digit.box for digit in reading.digits])


def strokes_on_nothing(photo, colour):
    canvas = Image.new("RGBA", photo.size, colour)
    canvas.putalpha(photo.convert("L").point(lambda grey: 255 * (grey < 130)))
    return canvas


def with_clear_margin(photo):
    canvas = Image.new("RGBA", photo.size)
    canvas.paste(photo.crop((10, 10, 390, 150)), (10, 10))
    return canvas


def deep(photo, factor):
    return Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * factor)


FORMS = {
    "JPEG": lambda photo: saved(photo, "JPEG", quality=40, progressive=True),
    "CMYK": lambda photo: saved(photo.convert("CMYK"), "JPEG"),
    "WebP": lambda photo: saved(photo, "WEBP"),
    "palette": lambda photo: saved(photo.quantize(16), "GIF"),
    "one bit": lambda photo: saved(photo.convert("1", dither=Image.Dither.NONE), "BMP"),
    "16 bits": lambda photo: saved(deep(photo, 257), "PNG"),
    "12 bits in 16": lambda photo: saved(deep(photo, 16), "TIFF"),
    "float": lambda photo: saved(photo.convert("F").point(lambda grey: grey / 255), "TIFF"),
    "Lab": lambda photo: saved(photo.convert("LAB"), "TIFF"),
    "black on clear": lambda photo: saved(strokes_on_nothing(photo, "black"), "PNG"),
    "white on clear": lambda photo: saved(strokes_on_nothing(photo, "white").convert("LA"), "PNG"),
    "clear margin": with_clear_margin,
    "inverted": ImageOps.invert,
    "array": np.asarray,
    "array of 0 to 1": lambda photo: np.asarray(photo) / 255,
    "channels first": lambda photo: np.asarray(photo).transpose(2, 0, 1),
    "batch of one": lambda photo: np.asarray(photo)[None],
    "booleans": lambda photo: np.asarray(photo.convert("L")) < 130,
    "lists": lambda photo: np.asarray(photo.convert("L")).tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(photo, form):
    assert boxes(read_digits(FORMS[form](photo))) == pytest.approx(boxes(read_digits(photo)), abs=2)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_boxes_are_in_the_upright_picture(photo, format, orientation):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    file = saved(photo.transpose(Image.Transpose[STORED[orientation]]), format, exif=exif.tobytes())
    for picture in file, Image.open(io.BytesIO(file)):
        reading = read_digits(picture)
        assert reading.size == photo.size
        assert boxes(reading) == pytest.approx(boxes(read_digits(photo)), abs=2)


def test_a_large_photo_has_boxes_in_its_own_pixels(photo, tmp_path):
    photo.resize((4000, 1600)).save(path := tmp_path / "照片.jpg")
    assert boxes(read_digits(path)) == pytest.approx(10 * boxes(read_digits(photo)), abs=20)


def test_heic_without_its_extra_says_what_to_install(photo, monkeypatch):
    pillow_heif.register_heif_opener()
    file = saved(photo, "HEIF")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(MissingExtraError, match=r"\[heic\]"):
        read_digits(file)


def png_claiming(width, height):
    file = saved(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + file[24:29]
    return file[:12] + header + struct.pack(">I", zlib.crc32(header)) + file[33:]


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        ("nowhere.png", "no such file"),
        ("~nobody.jpg", "no such file"),
        (b"", "not a PNG"),
        (b"%PDF-1.7", "not a PNG"),
        (saved(Image.effect_noise((99, 99), 50), "JPEG")[:900], "cut off"),
        (png_claiming(13_300, 13_300), "175,000,000 pixels"),
        (png_claiming(10**6, 10**6), "175,000,000 pixels"),
        (np.zeros((5, 28, 28)), r"shape \(5, 28, 28\)"),
        (np.zeros((0, 9)), "shape"),
        ([[1, 2], [3]], "differ in length"),
        (np.full((9, 9), np.nan), "finite"),
        (Image.new("L", (0, 0)), "no pixels"),
        (None, "Expected a path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_picture_is_refused_with_the_cause(picture, cause):
    with pytest.raises(InputError, match=f"(?i){cause}"):
        read_digits(picture)


def test_too_many_marks_are_refused():
    dots = np.pad(np.zeros((3, 3), np.uint8), 5, constant_values=255)
    with pytest.raises(InputError, match=f"{ink.MAX_MARKS:,}"):
        read_digits(np.tile(dots, (110, 110)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (9000, 2), (300, 300)])
@pytest.mark.parametrize("grey", [0, 255])
def test_a_plain_picture_of_any_shape_is_empty(shape, grey):
    assert read_digits(np.full(shape, grey, np.uint8)).lines == []


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=14)),
    st.integers(1, 9),
    st.booleans(),
)
def test_any_pixels_give_a_consistent_reading(pixels, zoom, single):
    reading = read_digits(pixels.repeat(zoom, 0).repeat(zoom, 1), single=single)
    assert "".join(reading.text.split()) == "".join(str(each.digit) for each in reading.digits)
    for each in reading.digits:
        left, top, right, bottom = each.box
        assert 0 <= left < right <= reading.size[0] and 0 <= top < bottom <= reading.size[1]
        assert 0 < each.confidence <= each.probabilities.sum() < 1.0001


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=20)),
    st.integers(0, 9),
    st.integers(0, 9),
)
def test_the_fast_filters_match_scipy(picture, down, across):
    expected = ndimage.maximum_filter(picture, (2 * down + 1, 2 * across + 1), mode="nearest")
    assert np.array_equal(filters.spread(picture, np.maximum, down, across), expected)
    padded = np.pad(picture, 20, "edge")
    expected = ndimage.grey_closing(padded, 2 * down + 1)[20:-20, 20:-20]
    assert np.array_equal(filters.closing(picture, down, "edge"), expected)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_regions_match_scipy(mask):
    for view in mask, mask.T:
        labels, boxes = find_regions(view)
        expected, _ = ndimage.label(view, np.ones((3, 3)))
        assert np.array_equal(labels, expected)
        assert boxes == ndimage.find_objects(expected)
