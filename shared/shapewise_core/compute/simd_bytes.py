"""Explicit vectors of 64 signed bytes, for scores that need little precision.

Such a vector fills a cache line, as 16 floats do. Each function here takes either kind, so one
kernel can serve an int8 array and a float32 one, `lanes` at a time. Nothing checks bounds.
"""

from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel

LANES = 64

_LLVM_VECTOR = ir.VectorType(ir.IntType(8), LANES)


class _VectorType(types.Type):
    pass


_vector = _VectorType("int8x64")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)  # type: ignore[no-untyped-call]


@kernel(inline=True)
def lanes(array: NDArray[Any]) -> int:
    """How many of the array's elements make a vector."""
    return LANES // array.itemsize


def load(array: NDArray[Any], offset: int) -> Any:
    """The vector from ``array.flat[offset]`` on. Like the next three, only for kernels."""


def store(array: NDArray[Any], offset: int, vector: Any) -> None:
    """Write a vector from ``array.flat[offset]`` on."""


def add(left: Any, right: Any) -> Any:
    """The sum of each pair of lanes. Bytes stop at -128 and 127, and never wrap round."""


def maximum(left: Any, right: Any) -> Any:
    """The larger of each pair of lanes."""


if TYPE_CHECKING:

    def distance(
        left: NDArray[Any], left_at: int, right: NDArray[Any], right_at: int, count: int
    ) -> int:
        """The L1 distance between `count` uint8 at two flat offsets. `count` is a constant."""

else:

    def _call(builder, name, result, operands):
        signature = ir.FunctionType(result, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(function, operands)

    def _address(context, builder, signature, arguments):
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return builder.bitcast(builder.gep(array.data, [arguments[1]]), _LLVM_VECTOR.as_pointer())

    @intrinsic
    def _load(typing_context, array, offset):
        def generate(context, builder, signature, arguments):
            return builder.load(_address(context, builder, signature, arguments), align=1)

        return _vector(array, types.intp), generate

    @intrinsic
    def _store(typing_context, array, offset, vector):
        def generate(context, builder, signature, arguments):
            builder.store(arguments[2], _address(context, builder, signature, arguments), 1)

        return types.none(array, types.intp, _vector), generate

    def _lanewise(name):
        def generate(context, builder, signature, arguments):
            return _call(builder, f"llvm.{name}.v{LANES}i8", _LLVM_VECTOR, arguments)

        return intrinsic(lambda typing_context, left, right: (_vector(left, right), generate))

    _add, _maximum = _lanewise("sadd.sat"), _lanewise("smax")
    _INLINED = {"jit_options": {"forceinline": True}, "strict": False}

    def _holds_bytes(array):
        return array.dtype == types.int8 and array.layout == "C"

    @overload(load, **_INLINED)
    def _choose_load(array, offset):
        chosen = _load if _holds_bytes(array) else simd.load
        return lambda array, offset: chosen(array, offset)

    @overload(store, **_INLINED)
    def _choose_store(array, offset, vector):
        chosen = _store if _holds_bytes(array) else simd.store
        return lambda array, offset, vector: chosen(array, offset, vector)

    @overload(add, **_INLINED)
    def _choose_add(left, right):
        if left == _vector:
            return lambda left, right: _add(left, right)
        return lambda left, right: left + right

    @overload(maximum, **_INLINED)
    def _choose_maximum(left, right):
        chosen = _maximum if left == _vector else simd.maximum
        return lambda left, right: chosen(left, right)

    @intrinsic(prefer_literal=True)
    def distance(typing_context, left, left_at, right, right_at, count):
        """See the typed declaration above."""

        def generate(context, builder, signature, arguments):
            length = count.literal_value
            narrow, wide = (ir.VectorType(ir.IntType(bits), length) for bits in (8, 32))
            sides = []
            for at in (0, 2):
                array = context.make_array(signature.args[at])(context, builder, arguments[at])
                start = builder.gep(array.data, [arguments[at + 1]])
                vector = builder.load(builder.bitcast(start, narrow.as_pointer()), align=1)
                sides.append(builder.zext(vector, wide))
            # LLVM knows this pattern, and gives the CPU's sum of absolute differences for it.
            operands = [builder.sub(*sides), cgutils.false_bit]
            apart = _call(builder, f"llvm.abs.v{length}i32", wide, operands)
            return _call(builder, f"llvm.vector.reduce.add.v{length}i32", wide.element, [apart])

        if isinstance(count, types.IntegerLiteral) and left.dtype == right.dtype == types.uint8:
            return types.int32(left, types.intp, right, types.intp, count), generate
        return None
