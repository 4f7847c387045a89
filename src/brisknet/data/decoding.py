"""Opening one picture file, whatever its format and colour mode."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError

from brisknet.errors import InputError, import_extra

MAX_PIXELS = 175_000_000  # Just under the size at which Pillow itself refuses.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF")
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")


@contextmanager
def opened(file: Path | bytes, name: str) -> Iterator[Image.Image]:
    """Yield a picture, not yet decoded. Any failure to decode it becomes an InputError."""
    try:
        with (
            BytesIO(file) if isinstance(file, bytes) else file.open("rb") as stream,
            warnings.catch_warnings(action="ignore"),
            Image.open(stream, formats=_formats(stream)) as picture,
        ):
            check_pixels(picture.size, name)
            yield picture
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"Cannot read the picture {name}: it is not a PNG, JPEG, HEIC, AVIF, WebP, TIFF, GIF "
            "or BMP file."
        ) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "it is cut off or damaged"
        raise InputError(f"Cannot read the picture {name}: {cause.lower()}.") from error


def check_pixels(size: tuple[int, int], name: str) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise _too_large(name)


def opaque(picture: Image.Image) -> Image.Image:
    """The picture with eight bits a channel, and something that shows its ink behind it."""
    if picture.mode.startswith("I"):  # 16 bits, which Pillow would clip to 8
        return Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if not picture.has_transparency_data:
        return picture
    picture = (picture.convert("LA") if picture.mode == "La" else picture).convert("RGBA")
    grey, alpha = picture.convert("L"), picture.getchannel("A")
    shades = np.array(grey.histogram(alpha))
    is_light = shades[128:].sum() >= shades[:128].sum()
    # What shows is either a sheet, to be continued, or only strokes, which need the opposite.
    is_sheet = not 0 < shades.sum() <= picture.width * picture.height / 2
    paper = Image.new("RGBA", picture.size, "white" if is_light == is_sheet else "black")
    return Image.alpha_composite(paper, picture)


def _formats(stream: BinaryIO) -> tuple[str, ...]:
    if not stream.read(12)[4:].startswith(_HEIC_BRANDS):
        return FORMATS
    import_extra("pillow_heif", "heic", "Reading a HEIC picture").register_heif_opener()
    return ("HEIF", "AVIF")


def _too_large(name: str) -> InputError:
    return InputError(f"The picture {name} has more than {MAX_PIXELS:,} pixels, the limit.")
