"""How a run tells of its progress."""

import sys
from collections.abc import Mapping, Sequence

from brisknet.scores import metric_name, metric_value

EVERY_LINE_UP_TO = 200


class Watcher:
    """Hears how a run is going, and says nothing."""

    def remark(self, sentence: str) -> None:
        """Something that the user should know."""

    def guesses(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """A short table of what was guessed about the data."""

    def advance(self, fraction: float) -> None:
        """How much of the whole run is done, from 0 to 1."""

    def step(self, unit: str, number: int, total: int, measures: Mapping[str, float]) -> None:
        """An epoch, or one network of a bag, is finished."""

    def compiling(self) -> None:
        """The engine is not in the cache, and is about to be compiled."""


class PrintingWatcher(Watcher):
    """Writes plain lines to standard error."""

    has_compiled = False

    def remark(self, sentence: str) -> None:
        print(sentence, file=sys.stderr)

    def guesses(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
        for row in (headings, *rows):
            self.remark("  ".join(map(str.ljust, row, widths)).rstrip())

    def step(self, unit: str, number: int, total: int, measures: Mapping[str, float]) -> None:
        # A longer run tells of 1, 2... 10, 20... 100, 200...
        is_round = number % 10 ** (len(str(number)) - 1) == 0
        if total <= EVERY_LINE_UP_TO or is_round or number == total:
            told = (
                f"{metric_name(name)} {metric_value(name, value)}"
                for name, value in measures.items()
            )
            self.remark(f"{unit} {number:>{len(str(total))}}/{total}  {'  '.join(told)}")

    def compiling(self) -> None:
        if not self.has_compiled:
            self.has_compiled = True
            self.remark("Compiling for this processor. Each feature does this once, on first use.")
