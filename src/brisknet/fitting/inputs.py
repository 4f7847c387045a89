"""A run's training and test data, however they were given."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brisknet.data import Dataset, Pictures, Split, as_split, is_path, open_dataset, tables
from brisknet.errors import InputError
from brisknet.fitting.options import Options
from brisknet.fitting.watcher import Watcher

if TYPE_CHECKING:
    from brisknet.model import Evaluation, Model

_PEEK_ROWS = 1_000


class Inputs:
    """Finds the data at once, and reads it in `read`.

    train: the training split or, if that is a table to be streamed, its first rows.
    test: a Dataset, data in memory, or None.
    """

    train: Split

    def __init__(
        self,
        data: Any,
        answers: Any,
        test: Any,
        options: Options,
        start: "Model | None",
        watcher: Watcher,
    ) -> None:
        self.options, self.watcher = options, watcher
        self.reading = start.reading_options(options.reading) if start else options.reading
        self.form = options.form
        if start and start.encoder.kind == "matrix":
            raise InputError(
                "That model holds no preprocessing, so only the class that saved it can go on "
                "training it, with partial_fit or train."
            )
        if start:
            self.form = "table" if start.encoder.columns else "pictures"
        if is_path(data) and answers is not None:
            raise InputError(f"To name the column to predict, write target={answers!r}.")
        self.data, self.answers = self._opened(data), answers
        self.test = self._opened(test)
        self.is_own_test = test is None and isinstance(self.data, Dataset) and self.data.has_test
        if self.is_own_test:
            self.test = self.data
        self.name = self.data.name if isinstance(self.data, Dataset) else "model"
        self.is_streamed = False

    @property
    def files(self) -> list[Path]:
        sets = [data for data in (self.data, self.test) if isinstance(data, Dataset)]
        return [file for data in sets for file in data.files]

    @property
    def has_test(self) -> bool:
        return self.test is not None

    @property
    def targets(self) -> tuple[str, ...]:
        return () if isinstance(self.train, Pictures) else self.train.options.targets

    def read(self) -> None:
        """Read the data on one thread while this one loads the engine, which takes as long."""
        reading = _in_background(self._read)
        from brisknet import engine

        with engine.on_compile(self.watcher.compiling):
            if not (reading.done() and reading.exception()):
                engine.prepare(self.options.settings.get("precision", "float32"))
        reading.result()
        if guesses := self.train.guesses:
            told = "; ".join(f"{what}: {guess}" for what, guess in guesses.items())
            self.watcher.remark(f"Read {self.name} ({told}).")
        for sentence in self.train.remarks:
            self.watcher.remark(sentence)

    def score(self, model: "Model", held_out: "Evaluation | None") -> "tuple[Evaluation, Any]":
        """The best evidence that there is of how good the model is, and the split it came from."""
        if self.is_own_test and self.has_test and not self._test_has_answers(model):
            self._drop_test()
        if self.has_test:
            splits = model.splits(self._test_split(model))
            evaluation = model.score(splits, "test", self.watcher.remark)
            return evaluation, splits[0] if isinstance(splits, list) else None
        if held_out:
            return held_out, None if self.is_streamed else self.train
        return model.score([self.train], "training", lambda _: None), self.train

    def test_error(self, model: "Model") -> float:
        splits = model.splits(self._test_split(model))
        name, value = model.score(splits, "test", lambda _: None).headline
        return 1 - value if name == "accuracy" else value

    def _opened(self, data: Any) -> Any:
        if not is_path(data):
            return data
        return open_dataset(data, self.reading, self.form, self.watcher.remark)

    def _read(self) -> None:
        data = self.data
        if not isinstance(data, Dataset):
            self.train = as_split(data, self.answers, self.reading, self.form)
        elif data.streams(data.train_part):
            self.is_streamed = True
            self.train = tables.read_table(data.train_part.location, self.reading, _PEEK_ROWS)
        else:
            self.train = data.train
        if isinstance(self.train, Pictures) and isinstance(self.test, Dataset):
            self._read_test_pictures(self.train, self.test)

    def _read_test_pictures(self, train: Pictures, dataset: Dataset) -> None:
        """Pictures are cheap to read, so any fault in them is found before training."""
        from brisknet.features.pixels import PixelEncoder

        self.test = PixelEncoder.fit(train).adapt(replace(dataset, form="table").scored)
        if self.test.labels is None:
            if not self.is_own_test:
                raise InputError(f"The pictures in {self.test.source} have no labels to score.")
            self._drop_test()

    def _test_split(self, model: "Model") -> Any:
        return model.answered(*self.test) if isinstance(self.test, tuple) else self.test

    def _test_has_answers(self, model: "Model") -> bool:
        if isinstance(self.test, Pictures):
            return True
        first = next(iter(model.splits(self.test)))
        return set(model.target.names) <= set(first.columns)

    def _drop_test(self) -> None:
        self.watcher.remark("The test split has no answers, so it is not scored.")
        self.test = None


def _in_background(work: Callable[[], None]) -> Future[None]:
    """Unlike an executor's thread, this one does not hold up the exit after Ctrl-C."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
            future.set_result(None)
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
