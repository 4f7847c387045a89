"""The two places where we reach into Numba, to spare work that our kernels do not need."""

from contextlib import suppress
from typing import Any

from llvmlite import binding as llvm
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkedOnly(JITCodeLibrary):
    """Code that is optimised and assembled once, with the entry that it ends up in.

    Numba would do both for every function, again inside each caller, and so on up the chain.
    That takes over twice as long.
    """

    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Numba writes to each function's "environment" variable, so those must be assembled.
        code = self._final_module
        variables = [str(each) for each in code.global_variables if "NumbaEnv" in each.name]
        self._final_module = llvm.parse_assembly("\n".join(variables))
        super()._finalize_final_module()
        self._final_module = code


class KernelPipeline(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _LinkedOnly(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


class QuickCache(FunctionCache):
    """Loads machine code without first setting up the compiler, which takes ten times as long.

    Only code that calls Numba's run-time library needs that, and an entry allocates nothing.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs the next process time, and nothing more.
            super().save_overload(signature, compiled)
