"""Fitting a network to pictures, under any recipe."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from brisknet.data import Pictures
from brisknet.data.pictures import describe_shape, typed_labels
from brisknet.engine import Examples
from brisknet.errors import InputError
from brisknet.features import Encoder
from brisknet.features.pixels import PixelEncoder
from brisknet.features.targets import UNKNOWN, Classes, Multilabel, Numbers, Target
from brisknet.fitting.job import Fitted, Job
from brisknet.model.metrics import has_answer
from brisknet.training.run import Run
from brisknet.training.settings import Settings, choose_settings
from brisknet.training.sources import InMemory, Source
from brisknet.training.starts import new_network

FEWEST_STEPS = 1_200
FEWEST_HELD_OUT, MOST_HELD_OUT = 20, 5_000
_USUAL_OUTPUTS = {Classes: "softmax", Multilabel: "sigmoid", Numbers: "identity"}


def fit_pictures(pictures: Pictures, job: Job) -> Fitted:
    if job.start:
        pictures = job.start.encoder.adapt(pictures)
    pictures, labels, positions = _labelled(pictures, job)
    target = job.start.target if job.start else _target(labels, job)
    suggested = _suggested(len(pictures), target, job)
    settings = choose_settings(job.recipe, job.settings, suggested)
    encoder = job.start.encoder if job.start else _encoder(pictures, settings)
    examples = Examples(encoder.encode(pictures).rows, _encoded(target, labels))
    held = _held_out(examples, settings)
    job.watcher.remark(_description(pictures, target, held))
    if job.recipe == "best":
        from brisknet.fitting.best_pictures import suggest_best

        layer = _output_layer(target, settings)
        best = suggest_best(
            examples[~held] if held.any() else examples, pictures.shape, *layer, job
        )
        settings = choose_settings(job.recipe, job.settings, suggested | best)

    if job.start:
        network = job.start.networks[0].copy()
    else:
        network = new_network(encoder.width, *_output_layer(target, settings), settings)
    rows = InMemory(examples, settings.seed, settings.shuffle, np.flatnonzero(~held))
    validation = examples[held] if held.any() else None
    run = Run(network, _source(rows, pictures.shape, settings), settings, validation)
    model = job.session.train(encoder, target, [run])
    if not held.any():
        return Fitted(model)
    evaluation = model.score([pictures.take(held)], "validation", lambda _: None)
    return Fitted(model, replace(evaluation, rows=positions[held]))


def _suggested(count: int, target: Target, job: Job) -> dict[str, Any]:
    """The default recipe. The textbooks' recipes take nothing from the data."""
    if job.recipe not in ("default", "best"):
        return {}
    batch = job.settings.get("batch", 128 if count > 2_000 else 32) or count
    held = 0 if job.has_test or count < 10 * FEWEST_HELD_OUT else min(0.1, MOST_HELD_OUT / count)
    return {
        "hidden": (384,),
        "batch": batch,
        "epochs": max(3, min(100, math.ceil(FEWEST_STEPS * batch / count))),
        "rate": 0.002 if job.start else 0.008,
        "smoothing": 0.05 if isinstance(target, Classes) else 0.0,
        "validation": held,
    }


def _source(rows: InMemory, shape: tuple[int, ...], settings: Settings) -> Source:
    source: Source = rows
    if settings.distortions:
        from brisknet.training.distortions import Distorted

        source = Distorted(source, shape, settings)
    if settings.rotations:
        from brisknet.training.rotations import Rotated

        source = Rotated(source, shape, settings)
    return source


def _labelled(pictures: Pictures, job: Job) -> tuple[Pictures, np.ndarray, np.ndarray]:
    """The pictures that have labels, those labels, and where they stood."""
    if pictures.labels is None:
        raise InputError(
            f"The pictures in {pictures.source} have no labels to learn from. Labels come from a "
            "column, an IDX file of labels beside the pictures', or a folder for each class."
        )
    answered = has_answer(pictures.labels)
    if not answered.any():
        raise InputError(f"No picture in {pictures.source} has a label.")
    if answered.all():
        return pictures, pictures.labels, np.arange(len(pictures))
    job.watcher.remark(f"Left out {np.sum(~answered):,} pictures that have no label.")
    positions = np.flatnonzero(answered)
    return pictures.take(positions), typed_labels(pictures.labels[positions]), positions


def _target(labels: np.ndarray, job: Job) -> Target:
    task, is_number = job.columns.task, labels.dtype.kind in "biuf"
    if labels.ndim == 1 and (task == "classify" or (task is None and labels.dtype.kind != "f")):
        return Classes.fit(labels)
    if not is_number or labels.ndim > 2 or task == "classify":
        raise InputError(
            f"Labels of type {labels.dtype} and shape {labels.shape} do not suit this task."
        )
    names = ["label"] if labels.ndim == 1 else [f"label_{i + 1}" for i in range(labels.shape[1])]
    if task != "regress" and np.isin(labels, (0, 1)).all():
        return Multilabel(tuple(names))
    return Numbers.fit(labels, names)


def _encoded(target: Target, labels: np.ndarray) -> np.ndarray:
    encoded = target.encode(labels)
    if isinstance(target, Classes) and (new := encoded == UNKNOWN).any():
        raise InputError(
            f"The saved model has no class {labels[new].tolist()[0]!r}. "
            "To add a class, train a new model."
        )
    return encoded


def _encoder(pictures: Pictures, settings: Settings) -> Encoder:
    if settings.scaling == "standard":
        sample = pictures.pixels[:: 1 + len(pictures) // 5_000] / pictures.full_scale
        mean, deviation = float(sample.mean()), float(sample.std()) or 1.0
        return PixelEncoder.fit(pictures, -mean / deviation, (1 - mean) / deviation)
    ranges = {"textbook": (0.01, 1.0), "none": (0.0, pictures.full_scale)}
    return PixelEncoder.fit(pictures, *ranges.get(settings.scaling, (0.0, 1.0)))


def _output_layer(target: Target, settings: Settings) -> tuple[int, str]:
    one_each = settings.output == "softmax" or settings.optimizer == "textbook"
    if isinstance(target, Classes) and len(target.labels) == 2 and not one_each:
        return 1, "sigmoid"
    return target.widths[0], _USUAL_OUTPUTS[type(target)]


def _held_out(examples: Examples, settings: Settings) -> np.ndarray:
    """A mask of the validation rows: the same share of every class, but never a class's last."""
    held = np.zeros(len(examples), bool)
    if settings.validation:
        order = np.random.default_rng([settings.seed, 0]).permutation(len(examples))
        classes = examples.targets if examples.has_labels else np.zeros(len(examples))
        order = order[np.argsort(classes[order], kind="stable")]
        quota = np.floor(np.arange(len(order) + 1) * settings.validation + 1e-9)
        is_first = np.diff(classes[order], prepend=-1) != 0
        held[order[(np.diff(quota) > 0) & ~is_first]] = True
    return held


def _description(pictures: Pictures, target: Target, held: np.ndarray) -> str:
    classes = f", {len(target.labels):,} classes" if isinstance(target, Classes) else ""
    return (
        f"{len(pictures):,} pictures of {describe_shape(pictures.shape)}, "
        f"pixels up to {pictures.full_scale:g}{classes}."
        + (f" {held.sum():,} are held out for validation." if held.any() else "")
    )
