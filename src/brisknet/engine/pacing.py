"""Choosing how long each compiled call runs, and on how many threads, by timing the last ones.

Small networks are faster on one thread, and so is any network on a busy machine. The thread count
changes no result, so it is free to change between calls.
"""

_CALL_SECONDS = 0.03  # Ctrl-C, divergence and the progress bar all wait for a call to end.
_TRIAL_SECONDS = 0.004
_LONGEST_WAIT = 32  # calls between trials of another thread count
_MARGIN = 1.05  # by which more threads must win


class Pacer:
    """`choices` are thread counts in rising order. The last is tried first."""

    def __init__(self, choices: list[int], guessed_seconds: float) -> None:
        self._choices = choices
        self._unit_seconds = dict.fromkeys(choices, guessed_seconds)
        self._leader = choices[-1]
        self._wait = self._calls_until_trial = 1
        self._trials = 0

    def plan(self) -> tuple[int, int]:
        """The threads and the units of work for the next call."""
        threads, seconds = self._leader, _CALL_SECONDS
        if self._calls_until_trial <= 0 and (rivals := self._rivals()):
            threads, seconds = rivals[self._trials % len(rivals)], _TRIAL_SECONDS
        return threads, max(1, int(seconds / self._unit_seconds[self._leader]))

    def record(self, threads: int, units: int, seconds: float) -> None:
        self._unit_seconds[threads] = max(seconds, 1e-6) / units
        if threads == self._leader:
            self._calls_until_trial -= 1
            rivals = self._rivals() if self._trials else []
        else:
            self._trials += 1
            self._calls_until_trial = self._wait = min(2 * self._wait, _LONGEST_WAIT)
            rivals = [threads]
        # Only a fresh trial can earn more threads. A slow call is enough to lose them.
        fewer = [rival for rival in rivals if rival < self._leader or rival == threads]
        self._leader = min([self._leader, *fewer], key=self._cost)

    def _cost(self, threads: int) -> float:
        return self._unit_seconds[threads] * _MARGIN ** self._choices.index(threads)

    def _rivals(self) -> list[int]:
        place = self._choices.index(self._leader)
        return [*self._choices[max(place - 1, 0) : place], *self._choices[place + 1 : place + 2]]
