"""The page, and the one call that it makes: a picture's bytes in, its reading out."""

import base64
import mimetypes
from io import BytesIO
from threading import Lock
from typing import Any

import numpy as np
from flask import Flask, Response, abort, render_template, request
from PIL import Image
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from brisknet.digits import Digit, read_digits
from brisknet.digits.pictures import upright
from brisknet.errors import InputError, MissingExtraError
from brisknet.model import Model

MOST_BYTES = 64 << 20  # A 108-megapixel phone's JPEG takes about half of this.
_TOO_LARGE = f"That file is larger than {MOST_BYTES >> 20} MB, the limit for a picture."
_PREVIEW_SIZE = (1600, 1600)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(model: Model | None = None) -> Flask:
    """An app that reads with `model`, or else with the reader's own network."""
    # One stroke loads all that reading needs, and refuses a model that does not read digits.
    read_digits(np.pad(np.ones((40, 4)), 20), model=model)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise.
    app = Flask(__name__)
    # Another site can point its own name at this machine, but its requests then carry that name.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=MOST_BYTES)
    one_at_a_time = Lock()  # A large photo takes hundreds of megabytes to decode.

    @app.get("/")
    def page() -> str:
        return render_template("draw.html", most_bytes=MOST_BYTES, too_large=_TOO_LARGE)

    @app.post("/read")
    def read() -> dict[str, Any]:
        picture = request.get_data()
        with one_at_a_time:
            reading = read_digits(picture, single="single" in request.args, model=model)
            return {
                "lines": reading.lines,
                "size": reading.size,
                "digits": [_described(digit) for digit in reading.digits],
                "preview": _preview(picture) if "preview" in request.args else None,
            }

    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    for kind in InputError, MissingExtraError, HTTPException:
        app.register_error_handler(kind, _explained)
    return app


def _refuse_other_sites() -> None:
    if request.origin not in (None, f"http://{request.host}"):
        abort(403, "Only the page that brisknet draw serves may use it.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explained(error: Exception) -> tuple[dict[str, Any], int]:
    if isinstance(error, RequestEntityTooLarge):
        return {"error": _TOO_LARGE}, error.code
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    return {"error": str(error)}, 400


def _described(digit: Digit) -> dict[str, Any]:
    return {
        "digit": digit.digit,
        "confidence": digit.confidence,
        "box": digit.box,
        "probabilities": digit.probabilities.tolist(),
        "cell": _data_url(Image.fromarray(digit.cell), "png"),
    }


def _preview(picture: bytes) -> str:
    """The picture as the reader turned it. Browsers cannot show every format that it reads."""
    image, _ = upright(picture, "RGB")
    image.thumbnail(_PREVIEW_SIZE)
    return _data_url(image, "jpeg")


def _data_url(image: Image.Image, kind: str) -> str:
    image.save(file := BytesIO(), kind)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
