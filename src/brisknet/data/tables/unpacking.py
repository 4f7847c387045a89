"""From a file, compressed or not, to blocks of text that end where a row ends."""

import bz2
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Literal

import chardet
from isal import igzip
from isal.igzip_lib import IsalError

from brisknet.data.tables.options import TableOptions
from brisknet.errors import InputError

MAX_LINE = 16 << 20
MAX_RATIO = 500  # tables shrink 3 to 10 times, and the sparsest about 200 times
FREE_UNPACKED = 64 << 20  # the ratio is not held against anything smaller

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": igzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE: Any = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    igzip.BadGzipFile,
    IsalError,
    zipfile.BadZipFile,
)
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# A table holds too few words to tell more code pages apart: offered more, chardet reads a
# lone "café" as Cyrillic.
_CODE_PAGES = ["cp1252", "gb18030"]
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TAIL = 1 << 16


def form_of(path: Path) -> Literal["parquet", "workbook", "text"]:
    """What a file is, by its content."""
    with reading(path), path.open("rb") as file:
        magic = file.read(4)
        if magic == b"PK\x03\x04":
            return "workbook" if _WORKBOOK_PARTS & set(zipfile.ZipFile(file).namelist()) else "text"
    if magic == b"\xd0\xcf\x11\xe0":
        return "workbook"
    return "parquet" if magic == b"PAR1" else "text"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which a file can fail to be read into sentences."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{path.name} is damaged or cut short ({error}).") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, or the one file that it holds."""
    with reading(path), ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        magic = file.peek(8)
        if magic.startswith(b"PK\x03\x04"):
            yield stack.enter_context(_only_member(zipfile.ZipFile(file), path))
        elif opener := next((_OPENERS[m] for m in _OPENERS if magic.startswith(m)), None):
            yield stack.enter_context(opener(file))
        else:
            yield file


def check_unpacked_size(size: int, path: Path) -> None:
    if size > max(FREE_UNPACKED, MAX_RATIO * path.stat().st_size):
        raise InputError(
            f"{path.name} unpacks to over {MAX_RATIO} times its size, which is the limit. "
            "If it really is a table, unpack it first."
        )


def encoding_of(path: Path, options: TableOptions, sample_bytes: int) -> str:
    """The encoding that was asked for, or else the one that chardet finds."""
    if options.encoding:
        return options.encoding
    with unpacked(path) as file:
        head = file.read(sample_bytes)
    pages = [options.code_page] if options.code_page else _CODE_PAGES
    found = chardet.detect(head, max_bytes=sample_bytes, include_encodings=_UNICODE + pages)
    if found["encoding"] is None:
        raise InputError(f"{path.name} is not a table: it is neither text, Parquet nor a workbook.")
    return found["encoding"].replace("ascii", "utf-8")


def text_blocks(path: Path, encoding: str, size: int) -> Iterator[tuple[str, bool]]:
    """Blocks of about `size` characters, and whether each is the last. Lines end in \\n."""
    total = 0
    with unpacked(path) as file:
        try:
            stream = io.TextIOWrapper(file, encoding)
            ahead, more = "", True
            while more:
                block = ahead + stream.read(size)
                block += _rest_of_row(stream, block, path)
                # The last block is kept long enough to hold all that stands under the table.
                ahead = stream.read(_TAIL)
                if not (more := len(ahead) == _TAIL):
                    block += ahead
                check_unpacked_size(total := total + len(block), path)
                yield block, not more
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"{path.name} cannot be read as {encoding}. Name its encoding with --encoding "
                "(such as cp1252, cp1251, gbk or shift_jis), or save it as UTF-8."
            ) from error


def _rest_of_row(stream: IO[str], block: str, path: Path) -> str:
    """Read on to a line's end that lies outside quotes, as far as one can be found."""
    lines = [stream.readline(MAX_LINE)]
    if len(lines[0]) == MAX_LINE:
        raise InputError(f"{path.name} has a line of over {MAX_LINE >> 20} MB, which is the limit.")
    quotes = lines[0].count('"') + (block.count('"') if '"' in block else 0)
    while quotes % 2 and lines[-1] and len(lines) < 10_000:
        lines.append(stream.readline(MAX_LINE))
        quotes += lines[-1].count('"')
    return "".join(lines)


def _only_member(archive: zipfile.ZipFile, path: Path) -> IO[bytes]:
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(files) != 1:
        raise InputError(f"{path.name} holds {len(files):,} files. Unpack it and name one.")
    try:
        return archive.open(files[0])
    except RuntimeError as error:  # a password, or a rare kind of compression
        raise InputError(f"Cannot unpack {path.name}. Unpack it first.") from error
