"""Survey the table, encode it once to disk, and train from there."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from brisknet.data.tables import Location, Table, read_batches
from brisknet.data.tables.cells import quoted
from brisknet.data.tables.table import listed
from brisknet.errors import InputError
from brisknet.features.columns.encoder import read_answers
from brisknet.features.targets import Classes
from brisknet.fitting.calibration import calibrated
from brisknet.fitting.job import Fitted, Job, Names
from brisknet.fitting.streams.source import Streamed, pack
from brisknet.fitting.streams.spill import Spill, temporary_spill
from brisknet.fitting.streams.survey import Drawn, Survey, draw, survey
from brisknet.fitting.tables.bag import quoted_error
from brisknet.fitting.tables.blending import reweighted, unweighted
from brisknet.fitting.tables.goal import Goal, evident_target
from brisknet.fitting.tables.members import FocusedRun, starting_network
from brisknet.fitting.tables.plan import make_plan
from brisknet.fitting.tables.preparing import prepare
from brisknet.fitting.tables.problem import Problem
from brisknet.model import Model
from brisknet.model.metrics import has_answer, score
from brisknet.scores import counted
from brisknet.training.settings import choose_settings

_HELD_SHARE = 0.05
_ENCODING_SHARE = 0.3  # of the progress bar
# For each recipe: its networks, and the rows that each sees unless one epoch is more than that.
_EFFORTS = {"default": (2, 2_000_000), "best": (4, 8_000_000)}


def fit_stream(location: Location, first_rows: Table, job: Job) -> Fitted:
    """Train on the table at `location`, reading it the way that `first_rows` were read."""
    settings = choose_settings(job.recipe, job.settings, {"validation": _HELD_SHARE})
    if not settings.batch:
        raise InputError(f"{first_rows.name} is too large for one batch of all rows. Set --batch.")
    targets = job.start.target.names if job.start else job.columns.target
    targets = targets or evident_target(first_rows)
    first_rows.require([*targets, *filter(None, [job.columns.group, job.columns.time])])

    def batches() -> Iterator[Drawn]:
        return draw(read_batches(location, first_rows.options), job.columns, settings.seed)

    job.watcher.remark(f"{first_rows.name} is large, so it is streamed. Drawing a sample.")
    found = survey(batches(), targets, settings.validation)
    for sentence in found.remarks:
        if sentence not in first_rows.remarks:
            job.watcher.remark(sentence)
    problem = _prepare(found, targets, job)
    held, answered = pack(found.held, problem)
    with temporary_spill(settings.seed if settings.shuffle else None) as spill:
        _encode(batches(), found, problem, spill, job)
        model = _train(spill, problem, held[answered], job)
    return _judged(model, found.held.take(answered), job)


def _prepare(found: Survey, targets: Names, job: Job) -> Problem:
    """Fit the preprocessing to the sample's rows that have an answer."""
    if job.start:
        is_classes = isinstance(job.start.target, Classes)
        spellings = getattr(job.start.encoder, "targets", {})
    else:
        goal = Goal.find(found.sample, job.columns)
        is_classes, spellings = goal.task == "classify", goal.spellings
    sample = found.with_every_class(targets[0]) if is_classes else found.sample
    sample = sample.take(has_answer(read_answers(sample, spellings)))
    job.watcher.remark(f"Sampled {len(sample):,} of {found.rows:,} rows, to guess from.")
    return prepare(sample, job)[0]


def _encode(
    batches: Iterable[Drawn], found: Survey, problem: Problem, spill: Spill, job: Job
) -> None:
    """The second pass, which puts every training row in the spill."""
    done = unanswered = checksum = 0
    for table, _, queue in batches:
        rows, answered = pack(table, problem)
        spill.append(rows[answered & (queue > found.cutoff)])
        checksum = zlib.crc32(rows.data, checksum)
        done, unanswered = done + len(table), unanswered + int(np.sum(~answered))
        job.watcher.advance(_ENCODING_SHARE * min(1, done / found.rows))
    if done != found.rows:
        raise InputError(f"{found.sample.name} changed while it was being read.")
    if job.session.states.setdefault("stream", [done, checksum]) != [done, checksum]:
        raise InputError(f"{found.sample.name} has changed since the run that is being resumed.")
    if unanswered:
        left_out = counted(unanswered, "row")
        job.watcher.remark(f"Left out {left_out} with no {listed(problem.target.names)}.")


def _train(spill: Spill, problem: Problem, held: np.ndarray, job: Job) -> Model:
    plan = make_plan(problem, _lightened(job, len(spill)), len(spill))
    watched = held[:: 1 + len(held) // (4 * problem.encoder.inputs.chunk_rows)]
    error, runs = partial(quoted_error, problem.target), []
    starts = unweighted(job.start) if job.start else []
    for member, gains in enumerate(plan.gains):
        settings, inputs = plan.settings_of(member), problem.encoder.inputs.amplified(gains)
        source = Streamed(spill, problem, inputs, settings)
        network = starts[member] if starts else starting_network(problem, settings)
        validation = source.unpack(watched) if len(watched) else None
        runs.append(FocusedRun(network, gains, source, settings, validation, error=error))
    span = (_ENCODING_SHARE, 1)
    model = job.session.train(problem.encoder, problem.target, runs, plan.workers, span)
    return reweighted(model, job.start.extras.get("weights")) if job.start else model


def _lightened(job: Job, rows: int) -> Job:
    """So many rows leave little for a bag to average away, or for a further epoch to find."""
    if job.recipe not in _EFFORTS or job.settings.get("scaling", "auto") != "auto":
        return job
    members, rows_seen = _EFFORTS[job.recipe]
    lighter = {"epochs": max(1, round(rows_seen / rows))} | (
        {} if job.start else {"members": members}
    )
    return replace(job, settings=lighter | dict(job.settings))


def _judged(model: Model, held: Table, job: Job) -> Fitted:
    """The model, calibrated and scored on the rows that were held out."""
    if not len(held):
        return Fitted(model)
    outputs = next(model.batches([held], remark=lambda _: None)).outputs
    truth = model.encoder.answers(held, model.target.names)
    if isinstance(model.target, Classes) and model.settings["scaling"] == "auto":
        model = replace(model, target=calibrated(model.target, outputs, model.target.encode(truth)))
    scored_on = "validation"
    if column := job.columns.time or job.columns.group:
        scored_on += f" {'in order of' if job.columns.time else 'by'} {quoted(column)}"
    return Fitted(model, score(model.target, truth, outputs, scored_on))
