"""What a user can say about a table file. Anything left as None is worked out from the file."""

from dataclasses import dataclass

from brisknet.errors import InputError

SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}


@dataclass(frozen=True)
class TableOptions:
    """Overrides for the reader's guesses, and hints that make the guesses surer."""

    header: bool | None = None
    separator: str | None = None  # one character, or its name: "tab", "semicolon"...
    decimal: str | None = None  # "." or ","
    day_first: bool | None = None  # whether 01/02/2024 is in February
    encoding: str | None = None
    skip_lines: int | None = None  # lines above the table
    skip_footer: int | None = None  # rows of totals and notes under it
    sheet: str | None = None

    targets: tuple[str, ...] = ()  # the columns to be predicted
    expected: tuple[str, ...] = ()  # at prediction: every column of the training table
    code_page: str | None = None  # at prediction: the training table's `guesses["code page"]`

    def __post_init__(self) -> None:
        if self.separator is not None:
            by_name = {name: mark for mark, name in SEPARATOR_NAMES.items()} | {"\\t": "\t"}
            mark = by_name.get(self.separator.lower(), self.separator)
            if len(mark.encode()) != 1 or mark in '"\r\n':
                raise InputError(
                    f"--separator must be one ASCII character or one of "
                    f"{', '.join(SEPARATOR_NAMES.values())}, not {self.separator!r}."
                )
            object.__setattr__(self, "separator", mark)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if min(self.skip_lines or 0, self.skip_footer or 0) < 0:
            raise InputError("--skip-lines and --skip-footer cannot be negative.")
