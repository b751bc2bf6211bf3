"""The decorator for compiled kernels, and the few processor instructions that numba does not expose.

Importing numba takes a quarter of a second, so modules with kernels are imported only where they are used.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and release the GIL while running."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A helper of kernels. A real call would count references to each array that it is given."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define a function by its LLVM code; only kernels can call it."""
    return cast(Callable[..., Any], intrinsic(definition))


def element_address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    """The address of an element of a contiguous array, counted as if the array were flat."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


@instruction
def lowest_bit(_typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit of a non-zero 64-bit integer."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(bits), generate


@instruction
def prefetch(_typing: Any, array: Any, offset: Any) -> Any:
    """Start loading an element into the cache. An offset outside the array is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = element_address(context, builder, signature.args[0], *arguments)
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), word(0), word(3), word(1)])

    return types.void(array, types.int64), generate


@instruction
def load_eight(_typing: Any, array: Any, offset: Any) -> Any:
    """Eight bytes of an array as one little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = element_address(context, builder, signature.args[0], *arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(array, types.int64), generate
