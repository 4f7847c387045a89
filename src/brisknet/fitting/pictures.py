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
from brisknet.features.targets import Classes, Multilabel, Numbers, Target
from brisknet.fitting.answers import held_out, known_answers, output_layer
from brisknet.fitting.job import Fitted, Job
from brisknet.model.metrics import has_answer
from brisknet.scores import counted
from brisknet.training.run import Run
from brisknet.training.settings import Settings, choose_settings
from brisknet.training.sources import InMemory, Source
from brisknet.training.starts import new_network

FEWEST_STEPS = 1_000
FEWEST_HELD_OUT, MOST_HELD_OUT = 20, 5_000


def fit_pictures(pictures: Pictures, job: Job) -> Fitted:
    if job.start:
        pictures = job.start.encoder.adapt(pictures)
    pictures, labels, positions = _labelled(pictures, job)
    target = job.start.target if job.start else _target(labels, job)
    suggested = _suggested(len(pictures), target, job)
    settings = choose_settings(job.recipe, job.settings, suggested)
    encoder = job.start.encoder if job.start else _encoder(pictures, settings)
    examples = Examples(encoder.encode(pictures).rows, known_answers(target, labels))
    held = held_out(examples, settings)
    job.watcher.remark(_description(pictures, target, held))
    begun = 0.0
    if job.recipe == "best":
        from brisknet.fitting.best_pictures import best_settings

        training = examples[~held] if held.any() else examples
        settings, begun = best_settings(training, pictures.shape, encoder, target, settings, job)

    if job.start:
        network = job.start.networks[0].copy()
    else:
        network = new_network(encoder.width, *output_layer(target, settings), settings)
    rows = InMemory(examples, settings.seed, settings.shuffle, np.flatnonzero(~held))
    validation = examples[held] if held.any() else None
    run = Run(network, _source(rows, pictures.shape, settings), settings, validation)
    model = job.session.train(encoder, _sharpened(target, settings), [run], span=(begun, 1))
    if not held.any():
        return Fitted(model)
    evaluation = model.score([pictures.take(held)], "validation", lambda _: None)
    return Fitted(model, replace(evaluation, rows=positions[held]))


def _suggested(count: int, target: Target, job: Job) -> dict[str, Any]:
    """The default recipe, which is made for Adam. A textbook's rule gets none of its extras."""
    if job.recipe not in ("default", "best"):
        return {}
    batch = job.settings.get("batch", 128 if count > 2_000 else 32) or count
    is_adam = job.settings.get("optimizer", "adamw").startswith("adam")
    rate = 0.008 * min(1, math.sqrt(batch / 128)) if is_adam else 0.1
    suggested = {
        "hidden": (256,),
        "batch": batch,
        "epochs": max(3, min(100, math.ceil(FEWEST_STEPS * batch / count))),
        "rate": rate / 4 if job.start else rate,
    }
    if is_adam:
        suggested |= {"beta2": 0.99, "decay": 0.05}
    if is_adam and isinstance(target, Classes) and "loss" not in job.settings:
        suggested["smoothing"] = 0.05
    if is_adam and not job.has_test and count >= 10 * FEWEST_HELD_OUT:
        suggested["validation"] = min(0.1, MOST_HELD_OUT / count)
    return suggested


def _sharpened(target: Target, settings: Settings) -> Target:
    """Label smoothing makes a network more accurate, but too modest. This undoes the modesty."""
    if not (isinstance(target, Classes) and settings.smoothing):
        return target
    return replace(target, temperature=1 / (1 + 8 * min(settings.smoothing, 0.1)))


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
    job.watcher.remark(f"Left out {counted(np.sum(~answered), 'picture')} with no label.")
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
    if task == "multilabel" or not np.isfinite(labels).all():
        raise InputError(f"Every label must be {'0 or 1' if task == 'multilabel' else 'finite'}.")
    return Numbers.fit(labels, names)


def _encoder(pictures: Pictures, settings: Settings) -> Encoder:
    # A dark ground stays at zero, which the engine skips. Any other learns far better centred.
    is_centred = settings.scaling == "auto" and not PixelEncoder.fit(pictures).dark_ground
    if settings.scaling == "standard" or is_centred:
        sample = pictures.pixels[:: 1 + len(pictures) // 5_000] / pictures.full_scale
        mean, deviation = float(sample.mean()), float(sample.std()) or 1.0
        return PixelEncoder.fit(pictures, -mean / deviation, (1 - mean) / deviation)
    ranges = {"textbook": (0.01, 1.0), "none": (0.0, pictures.full_scale)}
    return PixelEncoder.fit(pictures, *ranges.get(settings.scaling, (0.0, 1.0)))


def _description(pictures: Pictures, target: Target, held: np.ndarray) -> str:
    classes = f", {len(target.labels):,} classes" if isinstance(target, Classes) else ""
    return (
        f"{len(pictures):,} pictures of {describe_shape(pictures.shape)}, "
        f"pixels up to {pictures.full_scale:g}{classes}."
        + (f" {held.sum():,} are held out for validation." if held.any() else "")
    )
