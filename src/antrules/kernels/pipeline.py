"""A Numba pipeline for functions that only kernels call.

Numba optimises every function together with all its callees, and generates machine code for the lot. Down a
deep chain of calls, that repeats most of the work at each level. Here a routine is only translated,
and the kernel that links it optimises everything once.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from antrules.kernels.interrupts import deliver_ctrl_c


class _LinkedOnly(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """There is no machine code in which to store Python's environment, and no routine needs one."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


# Numba would translate a routine again for each kind of caller, though it inherits none of their options.
_translated: dict[tuple[Any, ...], Any] = {}


class RoutinePipeline(Compiler):
    def compile_extra(self, function: Any) -> Any:
        deliver_ctrl_c()  # no call to LLVM is under way between two routines
        key = function, tuple(self.state.args), self.state.flags.summary()
        if key not in _translated:
            self.state.library = _LinkedOnly(self.state.targetctx.codegen(), function.__qualname__)
            _translated[key] = super().compile_extra(function)
        return _translated[key]._replace(metadata={})  # each caller records its own timings there
