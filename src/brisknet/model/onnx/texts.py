"""Reading text cells with the few operators that ONNX has for it.

A split has only as many columns as its longest row needs. So each one here is given a spare row,
lest it have none, and text that is appended to make up any missing fields.
"""

import numpy as np

from brisknet.data.tables.cells import MISSING
from brisknet.features.columns.signals import DAY
from brisknet.model.onnx.graph import Value

_YEAR, _MONTH, _DAY = r"[1-9]\d{3}", "(0?[1-9]|1[0-2])", "(0?[1-9]|[12][0-9]|3[01])"
_CLOCK = r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?Z?"
_EPOCH = "1970-01-01"


def trimmed(cells: Value) -> Value:
    return _less_spare(_stripped(_with_spare(cells)))


def seconds(cells: Value, day_first: bool | None) -> Value:
    """Seconds since 1970, or NaN. Text that is no date in figures fails the run, by name.

    Unless training showed whether the day comes first, the year must, or dots must follow the day.
    """
    name, cells = cells.name, _stripped(_with_spare(cells))
    missing = _matches(cells, "(?i)" + "|".join(rf"\Q{word}\E" for word in sorted(MISSING)))
    cells = cells.unless(missing, _EPOCH)
    cells = cells.unless(_matches(cells, _CLOCK), _joined(cells.like(f"{_EPOCH} "), cells))
    is_date = _matches(cells, _pattern(day_first))
    cells = cells.like(_EPOCH).unless(is_date, cells)

    date, clock = _fields(_joined(cells, " 0:0"), " ", 2)
    date, clock = _fields(_joined(date, "T", clock), "T", 2)
    (clock,) = _fields(clock, "Z", 1)
    hour, minute, second = (x.cast(np.float64) for x in _fields(_joined(clock, ":0"), ":", 3))
    months, day = _months_and_day(date, bool(day_first))
    days = _first_day(months) + day - 1
    is_date = is_date.apply("And", _first_day(months + 1) > days)
    # ONNX cannot raise an error, but a cast can fail, and runtimes then quote the node's name.
    zeros = cells.like("no date").unless(is_date, "0")
    zeros = zeros.cast(np.float64, name=f"{name} needs dates such as 2024-01-31 18:30:00")
    moments = days * DAY + hour * 3600 + minute * 60 + second + zeros
    return _less_spare(moments.unless(missing, np.nan))


def _pattern(day_first: bool | None) -> str:
    year = rf"({_YEAR}|\d\d)"
    forms = [f"[{mark}]".join([_YEAR, _MONTH, _DAY]) for mark in "-/."]
    forms.append("[.]".join([_DAY, _MONTH, year]))
    if day_first is not None:
        order = [_DAY, _MONTH, year] if day_first else [_MONTH, _DAY, year]
        forms += [mark.join(order) for mark in "-/"]
    return f"({'|'.join(forms)})([T ]{_CLOCK})?"


def _months_and_day(dates: Value, day_first: bool) -> tuple[Value, Value]:
    """The months since March of the year 0, and the day of the month."""
    is_day_first = _matches(dates, ".*" if day_first else ".*[.].*")
    for mark in "/.":
        first, second, third = _fields(_joined(dates, mark * 2), mark, 3)
        hyphenated = _joined(first, "-", second, "-", third)
        dates = dates.unless(_matches(dates, f".*[{mark}].*"), hyphenated)
    first, second, third = (part.cast(np.float64) for part in _fields(dates, "-", 3))
    is_year_first = first > 31
    day = second.unless(is_day_first, first).unless(is_year_first, third)
    month = first.unless(is_day_first, second).unless(is_year_first, second)
    year = third.unless(is_year_first, first)
    year = (year + 2000).unless(year > 68, year + 1900).unless(year > 99, year)
    return year * 12 + month - 3, day


def _first_day(months: Value) -> Value:
    """Since 1970. If years start in March, leap days come last and five months have 153 days."""
    years = months // 12
    leap_days = years // 4 - years // 100 + years // 400
    return years * 365 + leap_days + ((months - years * 12) * 153 + 2) // 5 - 719_468


def _with_spare(cells: Value) -> Value:
    return cells.apply("Concat", [_EPOCH], axis=0)


def _less_spare(values: Value) -> Value:
    return values.apply("Slice", *(values.graph.constant([end], np.int64) for end in (0, -1)))


def _stripped(cells: Value) -> Value:
    return cells.apply("StringSplit", maxsplit=0).take(0)


def _matches(cells: Value, pattern: str) -> Value:
    return cells.apply("RegexFullMatch", gives=bool, pattern=pattern)


def _joined(cells: Value, *others: Value | str) -> Value:
    for other in others:
        cells = cells.apply("StringConcat", other)
    return cells


def _fields(cells: Value, mark: str, count: int) -> list[Value]:
    parts = cells.apply("StringSplit", delimiter=mark)
    return [parts.take(index) for index in range(count)]
