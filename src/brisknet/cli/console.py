"""Printing. Results go to standard output, and everything else to standard error."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, TextIO

# Control characters from a user's file could move the cursor or retitle the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    _write(text, sys.stdout)


def remark(text: str) -> None:
    _write(text, sys.stderr)


def say_json(value: Any) -> None:
    say(json.dumps(value, allow_nan=False))


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def command_line(words: Sequence[object]) -> str:
    """A brisknet command, quoted so that it can be pasted into this system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["brisknet", *map(str, words)])


def _write(text: str, stream: TextIO) -> None:
    print(printable(text), file=stream, flush=True)
