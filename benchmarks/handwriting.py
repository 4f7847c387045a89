"""Reading real handwriting, beside RapidOCR."""

import csv
import functools
import itertools
import json
import statistics
import tempfile
from pathlib import Path

import numpy as np
from harness import alternate, brisknet, need, print_table, ratio, run_parts
from PIL import Image, ImageOps
from sheets import Sheet

from brisknet import read_digits

JOBS = [
    ("Single digits, --single", "single", True),
    ("Single digits", "single", False),
    ("Pages", "page", False),
    ("Touching digits", "string", False),
]


def accuracy(data):
    """Percent of digits right: 1 - edit distance / digits. The held-back part chose no setting."""
    rows, confidences = [], []
    for title, kind, single in JOBS:
        paths, truths = zip(*labelled(data, kind), strict=True)
        readings = [read_digits(path, single=single) for path in paths]
        ours = [reading.text for reading in readings]
        theirs = [] if single else [rapidocr(path, find_lines=kind == "page") for path in paths]
        held = slice(1, None, 2) if kind == "single" else slice(2, None, 3)
        scores = percent_right(ours, truths), percent_right(ours[held], truths[held])
        rows.append([title, len("".join(truths)), *scores, percent_right(theirs, truths)])
        for reading, truth in zip(readings, truths, strict=True):
            if not single and len(reading.digits) == len(truth):
                pairs = zip(reading.digits, truth, strict=True)
                confidences += [(each.confidence, str(each.digit) == true) for each, true in pairs]
    print_table(["Pictures", "Digits", "Brisknet", "Held back", "RapidOCR"], rows)

    claimed, right = np.array(confidences).T
    bands = [
        (low, high, (low < claimed) & (claimed <= high))
        for low, high in itertools.pairwise([0, 0.6, 0.9, 0.99, 1])
    ]
    print_table(
        ["Confidence", "Digits", "Mean confidence", "Share right"],
        [
            [f"{low} to {high}", band.sum(), claimed[band].mean(), right[band].mean()]
            for low, high, band in bands
        ],
    )


def blank(_):
    """Generated photos of empty paper, with every mixture of faults."""
    papers = [{}, {"ruled": 45}, {"ruled": 30, "squared": True}]
    mixtures = itertools.product(papers, *[[False, True]] * 3, [0, 7])
    photos = [
        Sheet(**paper, shadow=shadow, creases=creases, table=table, turn=turn, seed=seed).photo()
        for seed, (paper, shadow, creases, table, turn) in enumerate(mixtures)
    ]
    wrong = [
        sum(bool(read_digits(photo, single=single).lines) for photo in photos)
        for single in (False, True)
    ]
    print_table(["Blank photos", "With a digit read", "With --single"], [[len(photos), *wrong]])


def speed(data):
    """The pages in a running process, and a 12-megapixel photo as a whole command."""
    pages = [path for path, _ in labelled(data, "page")]

    def on_pages(read):
        def contender():
            for page in pages:
                read(page)

        read(pages[0])
        return contender

    ours, theirs = alternate(
        {"ours": on_pages(read_digits), "theirs": on_pages(rapidocr)}, 2
    ).values()
    each = [1000 * statistics.median(seconds) / len(pages) for seconds in (ours, theirs)]
    print_table(
        ["Brisknet, ms a page", "RapidOCR", "Times as fast"],
        [[*map(round, each), ratio(theirs, ours)]],
    )

    with tempfile.TemporaryDirectory() as folder:
        photo = Path(folder, "photo.jpg")
        Image.open(pages[0]).resize((3024, 4032)).save(photo, quality=92)
        digits = len(json.loads(brisknet("read", photo, "--json"))["pictures"][0]["digits"])

        def in_process():
            read_digits(photo)

        def command():
            brisknet("read", photo)

        seconds = alternate({"command": command, "in process": in_process}).values()
    print_table(
        ["Digits in 12 megapixels", "Whole command, s", "read_digits, s"],
        [[digits, *map(statistics.median, seconds)]],
    )


def labelled(data, kind):
    """The path and the digits of each picture of a kind."""
    folder = data / "handwriting"
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == kind]
    return [(folder / row["file"], digits_in(row["text"])) for row in rows]


def rapidocr(path, find_lines=True):
    """Its detector misses lone digits, so a crop goes straight to its recogniser."""
    picture = ImageOps.exif_transpose(Image.open(path)).convert("RGBA")
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    result = ocr_engine()(picture.convert("RGB"), use_det=find_lines, use_cls=False, use_rec=True)
    return "".join(getattr(result, "txts", None) or ())


@functools.cache
def ocr_engine():
    need("onnxruntime")
    need("rapidocr")
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def digits_in(text):
    return "".join(character for character in text if character in "0123456789")


def percent_right(texts, truths):
    if not texts:
        return ""
    errors = sum(map(edit_distance, map(digits_in, texts), truths))
    return f"{100 - 100 * errors / len(''.join(truths)):.1f}"


def edit_distance(one, other):
    above = list(range(len(other) + 1))
    for count, character in enumerate(one, 1):
        row = [count]
        for index, against in enumerate(other):
            row.append(
                min(row[-1] + 1, above[index + 1] + 1, above[index] + (character != against))
            )
        above = row
    return above[-1]


if __name__ == "__main__":
    run_parts(__doc__, accuracy, blank, speed)
