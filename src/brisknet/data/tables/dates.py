"""Dates and times as people write them: 2024-01-31, 31.1.24, Jan 31st 2024 2:30 pm."""

import numpy as np
import polars as pl

from brisknet.data.tables.cells import Parsed, is_missing, refuse

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "jan january januar jän jänner janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar févr février febrero febbraio fev fevereiro februari",
    "mar march mär märz mrz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_CLOCK = (
    r"(?:^|t|,? (?:at )?)(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-6][0-9](?:[.,][0-9]+)?))? ?(?P<half>[ap])?(?:\.?m\.?)? ?(?:z|utc|gmt)?"
    r" ?(?:(?P<east>[-+])(?P<zone_hours>[0-9]{2}):?(?P<zone_minutes>[0-9]{2})?)?$"
)
_TIDYING = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
    (r"([0-9])(?:st|nd|rd|th|er)\b", "$1"),
    (r" (?:of|de) ", " "),
    (r"^([0-9]{4}) ?[年년] ?([0-9]+) ?[月월] ?(?:([0-9]+) ?[日일])?", "$1-$2-$3"),
    (r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])(t|$| )", "$1-$2-$3$4"),
    (r"t([0-9]{2})([0-9]{2})([0-9]{2})(z?)$", "t$1:$2:$3$4"),
    (r"^([a-z]{3} +[0-9]+) ([0-9:]{8})( utc| gmt| [-+][0-9]{4})? ([0-9]{4})$", "$1 $4 $2$3"),
)
_GAP = r"[-/., ]"
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_FULL_YEAR = r"(?P<year>(?:1[6-9]|2[0-2])[0-9]{2})"
_DAY, _MONTH, _NAME = r"(?P<day>[0-9]{1,2})", r"(?P<month>[0-9]{1,2})", r"(?P<name>\p{L}{3,10})"
# The first shape is the one whose day and month may have to change places.
_SHAPES = (
    rf"{_DAY}[-/]{_MONTH}[-/]{_YEAR}",
    rf"(?P<year>[0-9]{{4}}){_GAP}+{_MONTH}{_GAP}+{_DAY}\.?",
    rf"{_DAY}\. ?{_MONTH}\. ?{_YEAR}",
    rf"{_DAY}{_GAP}*{_NAME}{_GAP}*{_YEAR}",
    rf"{_NAME}{_GAP}+{_DAY}{_GAP}+{_YEAR}",
    rf"{_FULL_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
    rf"{_FULL_YEAR}[-/]{_MONTH}-?",
    rf"{_MONTH}[-/]{_FULL_YEAR}",
    rf"{_NAME}{_GAP}+{_YEAR}",
    rf"{_FULL_YEAR}[- ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[- /]{_FULL_YEAR}",
)
_ISO_FORMATS = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}


def seconds(moments: pl.Series) -> pl.Series:
    """Typed dates, or times of day, as seconds since 1970."""
    if moments.dtype == pl.Time:
        return moments.cast(pl.Int64) / 1e9
    return moments.dt.epoch("us") / 1e6


def both_orders(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell in seconds, read day first and month first. Null where it cannot be."""
    text = cells.str.normalize("NFKC").str.to_lowercase().str.strip_chars()
    for pattern, replacement in _TIDYING:
        text = text.str.replace_all(pattern, replacement)
    time = _time_of_day(text)
    text = text.str.replace(_CLOCK, "").replace("", "1970-01-01")
    day_first = month_first = pl.Series([None] * len(cells), dtype=pl.Float64)
    for shape in _SHAPES:
        if not text.str.contains(f"^{shape}$").any():
            continue
        parts = text.str.extract_groups(f"^{shape}$").struct.unnest()
        days = _midnights(parts)
        day_first = day_first.fill_null(days)
        if shape is _SHAPES[0]:
            days = _midnights(parts.rename({"day": "month", "month": "day"}))
        month_first = month_first.fill_null(days)
    return day_first + time, month_first + time


def parse_dates(cells: pl.Series, *, forced: bool | None, presumed: bool | None) -> Parsed:
    """Turn text into seconds. Day comes first if that is `forced`, proven or else `presumed`."""
    if iso := _ISO_FORMATS.get(cells.str.len_bytes().min()):  # type: ignore[arg-type]
        moments = cells.str.to_datetime(iso, strict=False)
        if moments.null_count() == cells.null_count() and cells.str.contains("^[0-9]{4}").all():
            return Parsed(seconds(moments).to_numpy(), {"day_first": forced})

    day, month = both_orders(cells)
    # A spreadsheet that has lost a date's format shows its count of days since 1900.
    serials = cells.str.extract(r"^([1-7][0-9]{4}(?:\.[0-9]+)?)$").cast(pl.Float64)
    day, month = (order.fill_null((serials - 25569) * 86400) for order in (day, month))
    refuse(day.is_null() & month.is_null() & ~is_missing(cells), "is not a date", stray=True)
    lead = month.null_count() - day.null_count()
    day_first = forced if forced is not None else lead > 0 if lead else presumed
    if day_first is None:
        refuse(
            day.ne_missing(month),
            "could have its day or its month first. Say which, with --day-first or --month-first",
        )
    values, others = (day, month) if day_first else (month, day)
    order = "day first" if day_first else "month first"
    refuse(
        values.is_null() & others.is_not_null(),
        f"does not fit this column, whose dates have the {order}. Correct the cell",
    )
    note = order if day.ne_missing(month).any() else ""
    return Parsed(values.to_numpy(), {"day_first": day_first}, note)


def _time_of_day(text: pl.Series) -> pl.Series:
    """Seconds after midnight, in UTC where a cell names its zone. Null for an impossible hour."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12)
    hour += 12 * half.eq_missing("p")
    zone = number("zone_hours") * 60 + number("zone_minutes")
    minutes = hour * 60 + number("minute") + pl.when(east="-").then(zone).otherwise(-zone)
    time = pl.when(number("hour") <= 24).then(minutes * 60 + number("second"))
    return text.str.extract_groups(_CLOCK).struct.unnest().select(time).to_series()


def _midnights(parts: pl.DataFrame) -> pl.Series:
    """Seconds at the start of each day, null where the calendar has no such day."""
    if "name" in parts:
        month = parts["name"].replace_strict(_MONTHS, default=None, return_dtype=pl.Int64)
    elif "quarter" in parts:
        month = parts["quarter"].cast(pl.Int64) * 3 - 2
    else:
        month = parts["month"].cast(pl.Int64)
    day = parts["day"].cast(pl.Int64).fill_null(1).to_numpy() if "day" in parts else 1
    year = parts["year"].cast(pl.Int64).fill_null(0).to_numpy()
    year = np.where(year < 100, (year + 31) % 100 + 1969, year)  # as POSIX reads two digits
    months = ((year - 1970) * 12 + month.fill_null(1).to_numpy() - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    real = month.is_between(1, 12).fill_null(False).to_numpy() & (
        days.astype(months.dtype) == months
    )
    return pl.Series(np.where(real, days.astype(np.int64) * 86400.0, np.nan), nan_to_null=True)
