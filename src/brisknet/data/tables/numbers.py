"""Numbers as people write them: 1,234.5, 1.234,5, 1 234, $12, (12), 12%, 12 kg."""

import re
import unicodedata

import numpy as np
import polars as pl

from brisknet.data.tables.cells import MISSING, Parsed, Spelling, is_missing, quoted, refuse

_CURRENCY = (
    r"[A-Z]{0,2}[$¢£¤¥₠-₿฿]|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|Rs\.?"
)
_MEASURES = (
    r"[kmc]?[gm]|[kmc]?m[23]|m[lL]|cc|lbs?|oz|ft|sqft|mi|km/h|[km]ph|mpg|hp|kWh?|[kMG]Hz|[kKMGT]B"
    r"|ms|secs?|mins?|hrs?|days?|yrs?|k"
)
# Any other word counts as a unit only after a space, so that 3rd and 12B stay text.
_UNIT = rf" ?(?:%|{_CURRENCY}|[元円]|°[CF]?|{_MEASURES})| [^\W\d_][\w/.]{{0,9}}"
_DRESSED = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+(])?"
    r"(?P<digits>[.,]?[0-9]+(?:[.,'][0-9]+| [0-9]{3})*[.,]?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<after>{_UNIT})?(?P<close>[-)])?$"
)
_GROUPED = r"[1-9][0-9]{{0,2}}(?:[{0} '][0-9]{{2,3}})*[{0} '][0-9]{{3}}"  # India has 12,34,567
_VALID = {
    decimal: rf"^(?:[0-9]*|{_GROUPED.format(group)})(?:[{decimal}][0-9]*)?$"
    for decimal, group in (".,", ",.")
}
_LOOKALIKES = {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
_INFINITE = r"(?i)^[-+]?(?:inf|infinity|∞)$"
_DRESSED_RE = re.compile(_DRESSED)


def is_number(cell: str) -> bool:
    """A quick look at one cell, for finding a table's layout."""
    return len(cell) < 100 and bool(_DRESSED_RE.match(cell if cell.isascii() else _in_ascii(cell)))


def _in_ascii(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).translate(str.maketrans(_LOOKALIKES))


def undress(cells: pl.Series) -> pl.DataFrame:
    """Read each cell both ways: columns "." and "," (null if it cannot be), and "unit"."""
    plain = (
        cells.str.normalize("NFKC")
        .str.replace_many(_LOOKALIKES)
        .str.strip_chars()
        .str.replace(r"""^(?:'|="(.*)"$)""", "$1")  # two ways of telling Excel to keep text
    )
    parts = plain.str.extract_groups(_DRESSED).struct.unnest()
    marks = pl.concat_str("open", "sign", "inner", "close", ignore_nulls=True)
    sign = marks.replace_strict({"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}, default=None)
    unit = pl.concat_str("before", "after", ignore_nulls=True).str.strip_chars()

    def value(decimal: str) -> pl.Expr:
        digits = pl.col("digits")
        bare = digits.str.replace_all(f"[^0-9{decimal}]", "").str.replace(",", ".", literal=True)
        exponent = pl.col("exponent").fill_null(pl.when(unit == "%").then(pl.lit("e-2")))
        number = pl.concat_str(bare, exponent, ignore_nulls=True).cast(pl.Float64, strict=False)
        return (
            pl.when(digits.str.contains(_VALID[decimal]))
            .then(sign * number)
            .when(plain.str.contains(_INFINITE))
            .then(float("inf"))
            .alias(decimal)
        )

    return parts.select(value("."), value(","), unit.alias("unit"))


def proven_decimals(readings: pl.DataFrame) -> dict[str, int]:
    """For each decimal mark, the number of cells that can be read with it alone."""
    point, comma = readings["."].is_not_null(), readings[","].is_not_null()
    counts = {".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())}
    return {mark: count for mark, count in counts.items() if count}


def decimal_marks(cells: pl.Series) -> str:
    """The decimal marks that some of these cells prove to be in use."""
    if not cells.str.contains("[0-9],[0-9]").any():  # the usual case, kept quick
        certain = r"^ *-?(?:(?:0|[0-9]{4,})?\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})) *$"
        return "." if cells.str.contains(certain).any() else ""
    return "".join(proven_decimals(undress(cells)))


def are_numbers(cells: pl.Series) -> pl.Series:
    """Mark the cells that are numbers, in no unit or else in the commonest one."""
    readings = undress(cells)
    units = readings["unit"]
    usual = (units == units.mode().sort()[0]) | units.str.contains(f"^(?:|%|{_CURRENCY})$")
    return usual & (readings["."].is_not_null() | readings[","].is_not_null())


def parse_numbers(
    cells: pl.Series, *, forced: str | None, presumed: str | None, doubted: str, unit: str | None
) -> Parsed:
    """Turn text into numbers.

    The decimal mark is the one `forced`, else the one that the cells prove, else the one
    `presumed`. With none of those it is a point, but a cell that could be read two ways and
    holds one of the `doubted` marks is refused. `unit` is the one met at training.
    """
    decimal = forced or presumed
    if unit != "%" and (values := _plain(cells, decimal, doubted)) is not None:
        return finished(
            values, {"decimal": decimal, "unit": ""}, _note(cells, ",") if decimal == "," else ""
        )

    readings = undress(cells)
    proven = proven_decimals(readings)
    decimal = forced or max(proven, key=proven.__getitem__, default=presumed)
    if decimal is None and doubted:
        refuse(
            (readings["."] != readings[","]) & cells.str.contains(f"[{doubted}]"),
            "could hold a decimal mark or a thousands separator. "
            "Say which mark is the decimal one, with --decimal . or --decimal ,",
        )
    either = readings["."].fill_null(readings[","])
    refuse(either.is_null() & ~is_missing(cells), "is not a number", stray=True)
    values = readings[decimal or "."]
    # Typed by several hands, a column may mix 1.5 and 2,5. That is safe until 1,234 turns up.
    if forced or (readings["."] != readings[","]).any():
        refuse(
            values.is_null() & either.is_not_null(),
            f"does not fit this column, whose decimal mark is {decimal!r}. Correct the cell",
        )
    values = values.fill_null(either)
    unit = _common_unit(values, readings["unit"], unit)
    return finished(values, {"decimal": decimal, "unit": unit}, _note(cells, decimal))


def _note(cells: pl.Series, decimal: str | None) -> str:
    if decimal == ",":
        return "decimal comma" if cells.str.contains("[.,]").any() else ""
    return "comma separates thousands" if cells.str.contains(",", literal=True).any() else ""


def finished(values: pl.Series, spelling: Spelling, note: str = "") -> Parsed:
    """Hand over a column of numbers, with infinities as missing and every guess noted."""
    array = values.cast(pl.Float64).to_numpy(writable=True)
    infinite = np.isinf(array)
    array[infinite] = np.nan
    unit = spelling.get("unit")
    notes = [
        note,
        "percentages, as fractions" if unit == "%" else unit and f"in {unit}",
        infinite.any() and f"{infinite.sum():,} infinite, read as missing",
    ]
    return Parsed(array, spelling, ", ".join(filter(None, notes)))


def _plain(cells: pl.Series, decimal: str | None, doubted: str) -> pl.Series | None:
    """The usual case, forty times as fast: bare numbers and missing cells."""
    if decimal == "," or (decimal is None and "." in doubted):
        if cells.str.contains(".", literal=True).any():
            return None
        cells = cells.str.replace(",", ".", literal=True) if decimal else cells
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() > cells.null_count():
        unread = cells.filter(values.is_null()).drop_nulls().unique()
        if len(unread) > len(MISSING) or not is_missing(unread).all():
            return None
    return values


def _common_unit(values: pl.Series, units: pl.Series, trained: str | None) -> str:
    """The one unit of a column. Cells may leave it out, where that cannot change their size."""
    written = units.filter(units != "")
    unit = trained or (written.mode().sort()[0] if len(written) else "")
    # Cells of 500 and "2 million" do not share a unit, whereas 500 and $600 do.
    if trained is None and not re.fullmatch(f"%|{_CURRENCY}", unit):
        bare = (units == "") & (values != 0)
        if bare.sum() >= len(written):
            unit = ""
        elif unit:
            refuse(bare, f"lacks the unit of its column, {quoted(unit)}", stray=True)
    if trained == "" and not re.fullmatch(_CURRENCY, unit):
        unit = ""
    others = f"is in {quoted(unit)}" if unit else "has none"
    refuse((units != "") & (units != unit), f"has a unit, but its column {others}", stray=True)
    if unit == "%":
        refuse(
            (units == "") & (values.abs() > 1),
            "stands in a column of percentages. Add the % sign, or write it as a fraction",
        )
    return unit
