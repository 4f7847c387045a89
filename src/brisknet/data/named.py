"""The data sets that have names: one in the package, and two that download once."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from brisknet.errors import InputError
from brisknet.files import user_path

SAMPLE = "mnist-sample"
FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)
PATIENCE_SECONDS = 15


@dataclass(frozen=True)
class Download:
    mirrors: tuple[str, ...]
    checksums: tuple[str, ...]  # one for each of FILES


DOWNLOADS = {
    "mnist": Download(
        (
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ),
        (
            "sha256:440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "sha256:3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            "sha256:8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "sha256:f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        ),
    ),
    "fashion-mnist": Download(
        ("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",),
        (
            "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "md5:25c81989df183df01b3e8a0aad5dffbe",
            "md5:bef4ecab320f06d8554ea6380940ec79",
            "md5:bb300cfdad3c16e7a12a480ee83cd310",
        ),
    ),
}
NAMES = (SAMPLE, *DOWNLOADS)


def named_folder(name: str, remark: Callable[[str], None]) -> Path:
    """The folder of a named data set, after downloading whichever of its files are not there.

    Only a download is checksummed. Files that the user put there may be zipped anew, or unzipped.
    """
    if name == SAMPLE:
        return Path(__file__).with_name("mnist_sample")
    folder = cache_folder() / name
    for file, checksum in zip(FILES, DOWNLOADS[name].checksums, strict=True):
        path = folder / file
        if not (path.exists() or path.with_suffix("").exists()):
            remark(f"Downloading {file} to {folder}")
            _download(DOWNLOADS[name].mirrors, checksum, path)
    return folder


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_path(os.environ.get("BRISKNET_DATA") or user_cache_path("brisknet"))


def _download(mirrors: tuple[str, ...], checksum: str, path: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    failures = []
    for mirror in mirrors:
        try:
            # Pooch downloads to a draft, and moves it into place only if its checksum is right.
            downloader = pooch.HTTPDownloader(timeout=PATIENCE_SECONDS)
            pooch.retrieve(
                mirror + path.name, checksum, path.name, path.parent, downloader=downloader
            )
        except (OSError, ValueError) as error:
            failures.append(f"{mirror} ({_reason(error)})")
        else:
            return
    raise InputError(
        f"Could not download {path.name} from {' or '.join(failures)}. "
        f"To work offline, put {', '.join(FILES)} in {path.parent}, or try {SAMPLE}."
    )


def _reason(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"status {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "the connection failed"
    return str(error) if isinstance(error, OSError) else "what it sent has the wrong checksum"
