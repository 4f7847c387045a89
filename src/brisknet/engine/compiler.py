"""How functions are compiled and cached. Kernels themselves carry no options.

`@kernel` and `@inline` functions are called from compiled code only. Python calls `@entry` ones.
"""

import hashlib
import itertools
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils, event
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from brisknet.engine import cpu
from brisknet.engine.shortcuts import KernelPipeline, QuickCache

# No fast-math, so NaN stays visible and sums keep their order. No reference counts either, which
# means that compiled code cannot allocate.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_KERNEL_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, "pipeline_class": KernelPipeline}
kernel = numba.njit(**_KERNEL_OPTIONS, forceinline=False)
inline = numba.njit(**_KERNEL_OPTIONS, forceinline=True)

Signature = Callable[[Any], tuple[Any, ...]]
_compile_listeners: list[Callable[[], None]] = []


def array(element: Any, dimensions: int = 1, *, writable: bool = False) -> Any:
    """The type of a C-ordered array, for an entry's signature."""
    return types.Array(element, dimensions, "C", readonly=not writable)


def entry(signature: Signature) -> Callable[[Callable[..., Any]], "Entry"]:
    """Make a function callable from Python, as `function[dtype](...)`, without the GIL.

    `signature` maps Numba's type for that dtype to the types of the arguments.
    """
    return lambda function: Entry(function, signature)


class Entry(dict[DTypeLike, Any]):
    """A function's machine code for each dtype, compiled or read from disk on first use."""

    def __init__(self, function: Any, signature: Signature) -> None:
        self._function, self._signature = function, signature
        self._lock = threading.Lock()

    def __missing__(self, key: DTypeLike) -> Any:
        dtype = np.dtype(key)
        with self._lock:
            if dtype not in self:
                self[dtype] = self._compile(dtype)
        return self.setdefault(key, self[dtype])

    def _compile(self, dtype: np.dtype) -> Any:
        # Numba names a cache file after the function. A name for each dtype, processor and state
        # of the source means that no stale code is loaded, and that processes which fill the
        # cache at once can only overwrite a file with its equal.
        function = FunctionType(self._function.__code__, self._function.__globals__)
        function.__qualname__ += f"_{dtype}_{_fingerprint(self._function.__module__)}"
        compiled = numba.njit(function, nogil=True, **_OPTIONS)
        with suppress(RuntimeError):  # If no folder is writable, each process compiles for itself.
            compiled._cache = QuickCache(function)
        with event.install_listener("numba:compile", _Announcer()):
            compiled.compile(self._signature(numba.from_dtype(dtype)))
        compiled.disable_compile()
        return compiled


def _fingerprint(module: str) -> str:
    """A digest of the compiler's target, a module, and all of ours that it imports."""
    digest = hashlib.sha256(f"{cpu.NAME} {cpu.FEATURES} {numba.config.BOUNDSCHECK}".encode())
    digest.update(numba.__version__.encode())
    modules = [module, cpu.__name__]
    for name in modules:
        path = Path(__file__).parents[2].joinpath(*name.split(".")).with_suffix(".py")
        source = path.read_text("utf-8") if path.is_file() else ""
        digest.update(source.encode())
        for origin, first in re.findall(r"^from (brisknet\.[\w.]+) import (\w*)", source, re.M):
            modules += sorted({origin, f"{origin}.{first}"} - set(modules))
    return digest.hexdigest()[:12]


class _Announcer(event.Listener):
    announced = False

    def on_start(self, _: Any) -> None:
        if not self.announced:
            self.announced = True
            for listener in _compile_listeners:
                listener()

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def on_compile(listener: Callable[[], None]) -> Iterator[None]:
    """Call `listener` whenever an entry is not in the cache and has to be compiled."""
    _compile_listeners.append(listener)
    try:
        yield
    finally:
        _compile_listeners.remove(listener)


def specialised(choices: Iterable[Any]) -> Callable[[Callable[..., Any]], Any]:
    """Compile a kernel once for each choice of its first argument, and pick one at run time.

    The kernel sees a constant, so a width can size its registers and a function is inlined into
    its loop. Callers pass a width as itself, and a function as its position among the choices.
    """
    constants = dict(map(_key_and_type, itertools.count(), choices))

    def decorate(function: Callable[..., Any]) -> Any:
        generic = kernel(function)

        @intrinsic
        def dispatch(_: Any, choice: Any, *arguments: Any) -> Any:
            arguments = tuple(map(types.unliteral, arguments))
            cases = {}
            for key, constant in constants.items():
                generic.compile((constant, *arguments))
                cases[key] = generic.overloads[constant, *arguments]
            result = cases[key].signature.return_type
            signature = result(types.intp, types.StarArgTuple.from_types(arguments))
            return signature, partial(_emit_switch, cases)

        return dispatch

    return decorate


def _key_and_type(position: int, choice: Any) -> tuple[int, Any]:
    if isinstance(choice, int):
        return choice, types.literal(choice)
    return position, types.Dispatcher(choice)


def _emit_switch(
    cases: dict[int, Any], context: Any, builder: Any, signature: Any, values: Any
) -> Any:
    choice, arguments = values[0], cgutils.unpack_tuple(builder, values[1])
    result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
    done = builder.append_basic_block()
    switch = builder.switch(choice, done)
    for key, case in cases.items():
        builder.position_at_end(builder.append_basic_block())
        switch.add_case(key, builder.block)
        constant = context.get_constant_null(case.signature.args[0])  # Its type says it all.
        context.add_linking_libs([case.library])
        value = context.call_internal(builder, case.fndesc, case.signature, [constant, *arguments])
        builder.store(value, result)
        builder.branch(done)
    builder.position_at_end(done)
    return builder.load(result)
