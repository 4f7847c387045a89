"""`brisknet draw`."""

from typing import Annotated

import typer

from brisknet.cli.console import remark, say
from brisknet.cli.read import OwnModel
from brisknet.errors import import_extra

Port = Annotated[
    int, typer.Option(min=0, max=65535, show_default="any free one", help="The port to listen on.")
]
Browser = Annotated[bool, typer.Option(help="Open the page in a web browser.")]


def draw(model_file: OwnModel = None, port: Port = 0, browser: Browser = True) -> None:
    """Draw digits on a local web page, or drop in a photo, and see them read."""
    import_extra("flask", "draw", "The drawing page")
    import webbrowser
    from threading import Thread

    from brisknet.cli.progress import TerminalWatcher
    from brisknet.engine import on_compile
    from brisknet.model import load
    from brisknet.web.app import create_app
    from brisknet.web.server import LOOPBACK, listen

    with on_compile(TerminalWatcher().compiling):
        app = create_app(load(model_file) if model_file else None)
    with listen(app, port) as server:
        say(address := f"http://{LOOPBACK}:{server.port}/")
        remark("Open that address to draw. Press Ctrl-C to stop.")
        if browser:  # Some browsers make their caller wait until they are closed.
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
    raise KeyboardInterrupt  # Only Ctrl-C ends the serving, and Werkzeug swallows it.
