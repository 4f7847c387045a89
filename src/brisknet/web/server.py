"""Serving the page to this machine alone."""

import socket

from flask import Flask
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from brisknet.errors import InputError

LOOPBACK = "127.0.0.1"


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, *_: object) -> None:
        """Each stroke makes dozens of requests."""


def listen(app: Flask, port: int = 0) -> BaseWSGIServer:
    """A server on `port`, or on any free one, ready to `serve_forever`."""
    try:
        # Left to open the port itself, Werkzeug would end the process if it could not.
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: it is in use or reserved. "
            "Choose another, or leave --port out."
        ) from error
    with listener:
        return make_server(
            LOOPBACK, port, app, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
        )
