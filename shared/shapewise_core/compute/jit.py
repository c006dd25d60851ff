"""The one way a function becomes a compiled kernel.

Kernels are serial and release the GIL; `parallel.map` spreads them over cores. numba's own
threading layers either abort under concurrent callers or do not survive a fork.
"""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import caching
from numba.core.runtime.nrt import rtsys

from shapewise_core.settings import settings

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, so that loops vectorise. Infinities and NaNs keep their meaning.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, inline: bool = ..., fastmath: bool = ...) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, inline: bool = False, fastmath: bool = True) -> Any:
    """Compile `function` on its first call, and keep the machine code for later processes.

    `inline` suits small steps of a hot loop. `fastmath=False` keeps the written order of
    floating-point operations.
    """

    def compiled(function: Function) -> Function:
        dispatcher: Any = numba.njit(
            nogil=True,
            error_model="numpy",
            fastmath=FAST_MATH if fastmath else False,
            forceinline=inline,
        )(function)
        dispatcher._cache = _KernelCache(function)  # type: ignore[no-untyped-call]
        return cast(Function, dispatcher)

    return compiled if function is None else compiled(function)


@cache
def _source_digest(module_name: str) -> str:
    """A digest of a module's source and of each module with kernels that it draws on."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    used = {
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        for value in vars(module).values()
    }
    for name in sorted(name for name in used if str(name).startswith("shapewise_")):
        if name != module_name and {"kernel", "intrinsic"} & vars(sys.modules[name]).keys():
            digest.update(_source_digest(name).encode())
    return digest.hexdigest()[:16]


class _Locator(caching.UserWideCacheLocator):
    """Files machine code by the source it came from, outside the installation.

    ``cache=True`` would look only at the date of the kernel's own file, and so keep running the
    old version of a function inlined from another.
    """

    def __init__(self, py_func: Callable[..., Any], py_file: str) -> None:
        super().__init__(py_func, py_file)  # type: ignore[no-untyped-call]
        self._digest = _source_digest(py_func.__module__)
        self._cache_path = str(settings().kernel_dir / f"{py_func.__module__}-{self._digest}")

    def get_source_stamp(self) -> str:
        return self._digest


class _KernelCache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):  # noqa: N801
        _locator_classes = [_Locator]  # noqa: RUF012

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler, which takes longer than most requests.
        rtsys.initialize(context)
        compiled = self._load_overload(signature, context)  # type: ignore[no-untyped-call]
        if compiled is None:
            logging.getLogger(__name__).info("compiling %s, once", self._py_func.__name__)
        return compiled
