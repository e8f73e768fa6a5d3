"""The decorators behind all compiled code.

A `@kernel` is called from Python, releases the GIL and is cached on disk. A `@routine` or an `@inline` is
compiled only as part of the kernels that call it; called from Python, it runs as plain Python.

None of them may allocate unless declared with `allocates=True`. That switches off Numba's reference
counting, which otherwise costs two atomic operations per array per call.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, singledispatch
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

import numpy as np
from numba import config, njit, version_info
from numba.core import event
from numba.extending import overload as numba_overload
from numba.extending import register_jitable

from antrules.kernels.interrupts import ctrl_c_delayed

if TYPE_CHECKING:
    from functools import _SingleDispatchCallable

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# `RoutinePipeline` overrides private methods of Numba, so only the releases tested with it get it. Others get
# Numba's own pipeline, which compiles more slowly and gives the same results.
TESTED_NUMBA = {(0, 68)}

# `forceinline` is spelt out because a callee would otherwise inherit it, and every call would be expanded.
ROUTINE_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "forceinline": False}
if version_info.short in TESTED_NUMBA:
    from antrules.kernels.pipeline import RoutinePipeline

    ROUTINE_OPTIONS["pipeline_class"] = RoutinePipeline
INLINE_OPTIONS = ROUTINE_OPTIONS | {"forceinline": True}
_KERNELS = Path(__file__).parent


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, allocates: bool) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, allocates: bool = False) -> Any:
    """Compile a function that Python calls."""
    if function is None:
        return lambda function: _cached(function, allocates)
    return _cached(function, allocates)


@overload
def routine(function: Function, /) -> Function: ...
@overload
def routine(*, allocates: bool) -> Callable[[Function], Function]: ...
def routine(function: Any = None, /, *, allocates: bool = False) -> Any:
    """Compile a function that kernels call."""
    register = register_jitable(**ROUTINE_OPTIONS | {"_nrt": allocates})
    return register if function is None else register(function)


def inline(function: Function) -> Function:
    """A `routine` that is small or hot: passing a tuple of arrays would cost more than its body."""
    return cast(Function, register_jitable(**INLINE_OPTIONS)(function))


def view(function: Function) -> Function:
    """An `inline` that returns part of an array, which Numba allows only where it believes it counts references."""
    return cast(Function, register_jitable(**INLINE_OPTIONS | {"_nrt": True})(function))


def hook(declaration: Callable[..., Result]) -> "_SingleDispatchCallable[Result]":
    """A routine with one version for each NamedTuple class of its first argument, added by `.register`.

    The choice is made while compiling, so it costs nothing, and only the chosen version is compiled.
    """
    versions = singledispatch(declaration)
    numba_overload(versions, jit_options=INLINE_OPTIONS, strict=False)(
        lambda *arguments: versions.dispatch(arguments[0].instance_class)
    )
    return versions


def _cached(function: Any, allocates: bool) -> Any:
    if config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # machine code overflows and divides by zero without a word
    # Numba names its cache files after the function and ignores edits to callees in other files.
    name = function.__qualname__
    function.__qualname__ = f"{name}_{_sources_digest(Path(inspect.getfile(function)).parent)}"
    options = {"nogil": True, "error_model": "numpy", "_nrt": allocates, "no_cfunc_wrapper": True}
    try:
        compiled = njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable, so compile in every process
        compiled = njit(**options)(function)
    # An interrupt inside a call to LLVM can be lost, or crash the process.
    compiled.compile = ctrl_c_delayed()(compiled.compile)
    return compiled


@cache
def _sources_digest(folder: Path) -> str:
    """A digest of all that a kernel may call: its family's folder, what the families share, and `kernels`."""
    digest = hashlib.sha256(str((config.BOUNDSCHECK, list(ROUTINE_OPTIONS))).encode())
    for path in [*_family_sources(folder), *sorted(_KERNELS.glob("*.py"))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _family_sources(folder: Path) -> list[Path]:
    """A family is a folder two levels down, such as `search/trees`, with all the folders in it."""
    family = next((each for each in (folder, *folder.parents) if each.parent.parent == _KERNELS.parent), None)
    if family is None:
        return sorted(folder.glob("*.py"))
    return sorted({*family.rglob("*.py"), *family.parent.glob("*.py"), *family.parent.glob("shared/*.py")})


class _FirstCompilation(event.Listener):
    def __init__(self, notify: Callable[[], None]) -> None:
        self.pending = [notify]

    def on_start(self, _: object) -> None:
        if self.pending:
            self.pending.pop()()

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def on_first_compilation(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if anything in the block is compiled rather than loaded from the cache."""
    with event.install_listener("numba:compile", _FirstCompilation(notify)):
        yield
