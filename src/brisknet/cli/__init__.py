"""The command line: parse, call, print."""

import gc
import io
import sys


def main() -> None:
    # Most of a short command's time goes on imports, whose objects the collector would only
    # search in vain: while they are made, and again at exit.
    gc.set_threshold(200_000, 50, 50)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from brisknet.cli.app import run

        status = run()
    except KeyboardInterrupt:
        status = 130
    gc.freeze()
    sys.exit(status)
