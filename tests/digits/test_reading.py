"""Generated photos, each with one of the faults that real ones have."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from sheets import Sheet

from brisknet import read_digits
from brisknet.data import open_dataset

TEXT = "3705 248\n92 6013"
FAULTS = {
    "none": {},
    "shadow": {"shadow": True},
    "ruled": {"ruled": 45},
    "rules as dark as the ink": {"ruled": 60, "rule": (60, 60, 70), "rule_width": 2},
    "squared, askew, in shadow": {"ruled": 36, "squared": True, "turn": 12, "shadow": True},
    "creases": {"creases": True},
    "ruled, on a table": {"table": True, "ruled": 40, "turn": 4},
    "noise": {"noise": 12},
}
HANDS = {
    "hairline": {"pen": 1.2, "height": 100},
    "marker": {"pen": 14, "height": 85, "gap": 0.15},
    "chalk": {"ink": (235, 235, 230), "paper": (35, 60, 50)},
    "pencil": {"ink": (165, 165, 165), "pen": 2.5},
    "red on yellow": {"ink": (210, 40, 40), "paper": (240, 230, 110)},
    "small": {"height": 16, "pen": 1.5},
    "slanted lines": {"turn": -20},
    "close lines": {"leading": 1.15, "gap": 0.1},
}


def close_up(text, **options):
    return Sheet(text, **{"size": (200, 200), "height": 110, "pen": 6, **options}).photo()


@pytest.mark.parametrize("case", [*FAULTS, *HANDS])
def test_a_page_is_read_with_its_lines_and_spaces(case):
    assert read_digits(Sheet(TEXT, **(FAULTS | HANDS)[case]).photo()).text == TEXT


@pytest.mark.parametrize("case", FAULTS)
def test_blank_paper_has_no_digit(case):
    photo = Sheet(size=(500, 400), seed=1, **FAULTS[case]).photo()
    assert read_digits(photo).lines == read_digits(photo, single=True).lines == []


@pytest.mark.parametrize("single", [False, True])
def test_the_margin_of_an_empty_exercise_book_is_no_one(single):
    page = Image.new("RGB", (700, 500), (225, 225, 220))
    draw = ImageDraw.Draw(page)
    for y in range(20, 500, 40):
        draw.line((0, y, 700, y + 12), (160, 170, 200), 1)
    draw.line((70, 0, 60, 500), (210, 80, 90), 2)
    assert read_digits(page, single=single).lines == []


@pytest.mark.parametrize(("seed", "text"), [(1, ""), (4, ""), (7, ""), (1, "1"), (3, "1")])
def test_a_sheet_on_a_grained_table(seed, text):
    streaks = np.random.default_rng(seed).normal(115, 16, (8, 120)).astype(np.uint8)
    photo = Image.fromarray(streaks).resize((600, 500), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(photo)
    draw.polygon([(70, 45), (545, 60), (530, 455), (55, 440)], 225)
    if text:
        draw.line((305, 220, 298, 275), 35, 5)
    assert read_digits(photo).text == read_digits(photo, single=True).text == text


@pytest.mark.parametrize("shape", [(784,), (784, 1), (1, 784), (1, 1, 28, 28)])
def test_an_mnist_digit_is_read_in_the_shapes_that_networks_take(shape):
    assert read_digits(open_dataset("mnist-sample").test.images[0].reshape(shape)).text == "7"


def test_touching_digits_are_parted():
    numbers = ["2500", "3068", "90002", "4735", "820", "6653"]
    photos = [Sheet(each, (400, 90), 50, gap=-0.02, seed=2).photo() for each in numbers]
    assert [read_digits(photo).text for photo in photos] == numbers


def test_a_column_of_digits_is_a_line_each():
    assert read_digits(Sheet("2\n3\n4", (200, 400), leading=1.25).photo()).lines == ["2", "3", "4"]


def test_a_row_of_ones_is_not_ruled_paper():
    assert read_digits(Sheet("1111111", (500, 120), 90).photo()).text == "1111111"


@pytest.mark.parametrize("digit", "147")
def test_a_large_digit_keeps_its_straight_strokes_on_squared_paper(digit):
    photo = Sheet(digit, (400, 400), 260, ruled=40, squared=True).photo()
    assert read_digits(photo).text == digit


@pytest.mark.parametrize(
    ("digit", "strokes"),
    [
        ("1", [[(40, 120), (130, 30), (125, 170)]]),
        ("1", [[(70, 60), (100, 30), (100, 170)], [(60, 170), (140, 170)]]),
        ("7", [[(50, 35), (145, 30), (90, 175)], [(75, 105), (155, 100)]]),
        ("7", [[(50, 35), (145, 30), (122, 90)], [(117, 104), (90, 175)]]),
        (
            "5",
            [
                [(70, 45), (65, 95), (120, 100), (135, 140), (105, 170), (60, 165)],
                [(85, 32), (155, 28)],
            ],
        ),
    ],
    ids=["long upstroke", "footed", "crossed", "broken", "loose hat"],
)
def test_customary_shapes_and_broken_strokes(digit, strokes):
    canvas = Image.new("L", (200, 200), "white")
    for stroke in strokes:
        ImageDraw.Draw(canvas).line(stroke, "black", 5, "curve")
    assert read_digits(canvas).text == digit


@pytest.mark.parametrize("single", [False, True])
def test_a_digit_in_a_box_under_a_line_or_cropped_close(single):
    boxed, crossed, plain = (close_up("3") for _ in range(3))
    ImageDraw.Draw(boxed).rectangle((8, 8, 190, 190), outline="black", width=3)
    ImageDraw.Draw(crossed).line((0, 135, 200, 128), (50, 50, 70), 3)
    cropped = plain.crop(read_digits(plain).digits[0].box)
    assert [read_digits(each, single=single).text for each in (boxed, crossed, cropped)] == [
        "3"
    ] * 3


def test_dots_and_dashes_are_passed_over():
    photo = close_up("25", size=(420, 200))
    draw = ImageDraw.Draw(photo)
    draw.line((340, 105, 400, 103), (30, 35, 90), 6)
    draw.ellipse((70, 148, 79, 157), (30, 35, 90))
    assert read_digits(photo).text == "25"


def test_single_gives_one_digit_and_all_of_the_probability():
    photo = close_up("8", size=(320, 200))
    ImageDraw.Draw(photo).line((270, 70, 265, 140), (30, 35, 90), 5)
    assert len(read_digits(photo).digits) == 2
    (digit,) = read_digits(photo, single=True).digits
    assert digit.digit == 8
    assert digit.probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_boxes_fit_the_ink_even_when_a_photo_is_on_its_side(angle):
    photo = Sheet("23547", (500, 200), noise=0).photo().rotate(angle, expand=True)
    reading = read_digits(photo)
    boxes = np.array([digit.box for digit in reading.digits])
    ink = ImageOps.grayscale(photo).point(lambda grey: grey < 120).getbbox()
    assert reading.text == "23547"
    assert [*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)] == pytest.approx(ink, abs=4)


def test_cells_are_laid_out_as_mnist_is():
    for digit in read_digits(Sheet("0479", pen=1.5).photo()).digits:
        rows, columns = np.nonzero(digit.cell > 100)
        centre = np.indices((28, 28)).reshape(2, -1) @ digit.cell.ravel() / digit.cell.sum()
        assert max(np.ptp(rows), np.ptp(columns)) + 1 == pytest.approx(20, abs=1)
        assert centre == pytest.approx([14, 14], abs=0.6)
        assert digit.cell.max() == 255


def test_mnist_is_read_and_the_confidence_is_honest():
    test = open_dataset("mnist-sample").test.take(slice(150))
    digits = [read_digits(image, single=True).digits[0] for image in test.images]
    right = np.array([each.digit for each in digits]) == test.labels
    assert right.mean() > 0.98
    assert np.mean([each.confidence for each in digits]) == pytest.approx(right.mean(), abs=0.02)


def test_real_pages_and_cheques(real_data):
    from handwriting import labelled, percent_right

    for kind, target in ("page", 97.5), ("string", 85):
        paths, truths = zip(*labelled(real_data, kind), strict=True)
        assert float(percent_right([read_digits(path).text for path in paths], truths)) >= target
