"""Explicit vectors of 16 floats for kernels, where the compiler would not find them itself.

LLVM lowers a vector to whatever the CPU has: one AVX-512 register, two of AVX2, four of NEON or
SSE. Vectors take ``+``, ``-`` and ``*`` with each other and with numbers; ``total += a * b``
becomes a fused multiply-add where there is one.

Memory is addressed by flat offsets into C-contiguous float32 arrays, and nothing checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

from shapewise_core.arrays import Floats
from shapewise_core.compute.jit import kernel

LANES = 16

_features = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
WIDE = "+avx512f" in (get_host_cpu_features() if _features is None else _features)
"""Whether a vector is one register, so that a kernel can keep twice as many sums in flight."""

TILE_ROWS = 8 if WIDE else 4
"""The rows that `multiply` computes together."""

_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(types.Type):
    pass


_vector = _VectorType("float32x16")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)  # type: ignore[no-untyped-call]


def _is_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _address(
    context: Any, builder: Any, signature: Any, arguments: Any, *, inbounds: bool = True
) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]], inbounds=inbounds)


def _as_vector(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    if numba_type == _vector:
        return value
    number = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(_LLVM_VECTOR(ir.Undefined), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def _lanewise(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    """An intrinsic of two operands, either of which may be a number."""

    def typed(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = zip(signature.args, arguments, strict=True)
            return instruction(builder, *(_as_vector(context, builder, *o) for o in operands))

        return _vector(left, right), generate

    return intrinsic(typed)


def _define_operators(instruction: str, *operators: Any) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the annotations.
        return (lambda left, right: apply(left, right)) if _vector in (left, right) else None

    for each in operators:
        overload(each, jit_options={"forceinline": True})(choose)


_define_operators("fadd", operator.add, operator.iadd)
_define_operators("fsub", operator.sub, operator.isub)
_define_operators("fmul", operator.mul, operator.imul)

if TYPE_CHECKING:

    class Vector:
        """Sixteen floats. Exists only inside kernels."""

        def __add__(self, other: "Vector | float") -> "Vector": ...
        def __sub__(self, other: "Vector | float") -> "Vector": ...
        def __mul__(self, other: "Vector | float") -> "Vector": ...
        def __rmul__(self, other: float) -> "Vector": ...

    def load(array: Floats, offset: int) -> Vector:
        """The 16 floats from ``array.flat[offset]`` on."""

    def store(array: Floats, offset: int, vector: Vector) -> None:
        """Write 16 floats from ``array.flat[offset]`` on."""

    def broadcast(array: Floats, offset: int) -> Vector:
        """``array.flat[offset]`` in every lane."""

    def prefetch(array: Floats, offset: int) -> None:
        """Start to bring ``array.flat[offset]`` into the cache. Any offset is safe."""

    def splat(number: float) -> Vector:
        """`number` in every lane."""

    def maximum(left: Vector, right: Vector | float) -> Vector:
        """The larger of each pair of lanes."""

    def minimum(left: Vector, right: Vector | float) -> Vector:
        """The smaller of each pair of lanes."""

    def least(vector: Vector) -> np.float32:
        """The smallest of the lanes, none of which may be NaN."""

    def total(vector: Vector) -> float:
        """The sum of the lanes, in any order."""

    def sqrt(vector: Vector) -> Vector:
        """The square root of each lane."""

    def inverse(vector: Vector) -> Vector:
        """One over each lane."""

    def greater(left: Vector, right: Vector | float) -> Vector:
        """1 in the lanes where `left` is the larger, else 0."""

else:
    Vector = _VectorType

    @intrinsic
    def load(typing_context, array, offset):
        """See the typed declaration above."""

        def generate(context, builder, signature, arguments):
            address = _address(context, builder, signature, arguments)
            return builder.load(builder.bitcast(address, _LLVM_VECTOR.as_pointer()), align=4)

        return (_vector(array, types.intp), generate) if _is_floats(array) else None

    @intrinsic
    def store(typing_context, array, offset, vector):
        """See the typed declaration above."""

        def generate(context, builder, signature, arguments):
            address = _address(context, builder, signature, arguments)
            builder.store(arguments[2], builder.bitcast(address, _LLVM_VECTOR.as_pointer()), 4)

        return (types.none(array, types.intp, _vector), generate) if _is_floats(array) else None

    @intrinsic
    def broadcast(typing_context, array, offset):
        """See the typed declaration above."""

        def generate(context, builder, signature, arguments):
            number = builder.load(_address(context, builder, signature, arguments))
            return _as_vector(context, builder, types.float32, number)

        return (_vector(array, types.intp), generate) if _is_floats(array) else None

    @intrinsic
    def prefetch(typing_context, array, offset):
        """See the typed declaration above."""

        def generate(context, builder, signature, arguments):
            address = _address(context, builder, signature, arguments, inbounds=False)
            for_reading, second_level, data = map(cgutils.int32_t, (0, 2, 1))
            operands = [
                builder.bitcast(address, cgutils.voidptr_t),
                for_reading,
                second_level,
                data,
            ]
            kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
            builder.call(
                cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands
            )

        return (types.none(array, types.intp), generate) if _is_floats(array) else None

    @intrinsic
    def splat(typing_context, number):
        """See the typed declaration above."""

        def generate(context, builder, signature, arguments):
            return _as_vector(context, builder, signature.args[0], arguments[0])

        return _vector(number), generate

    def _of_one_vector(name, result, first=(), fastmath=("nnan", "nsz")):
        def generate(context, builder, signature, arguments):
            operands = [*first, *arguments]
            kind = ir.FunctionType(context.get_value_type(result), [each.type for each in operands])
            function = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.call(function, operands, fastmath=fastmath)

        return intrinsic(lambda typing_context, vector: (result(_vector), generate))

    @intrinsic
    def inverse(typing_context, vector):
        """See the typed declaration above."""

        def generate(context, builder, signature, arguments):
            return builder.fdiv(_LLVM_VECTOR([1.0] * LANES), arguments[0])

        return _vector(_vector), generate

    least = _of_one_vector(f"llvm.vector.reduce.fmin.v{LANES}f32", types.float32)
    total = _of_one_vector(
        f"llvm.vector.reduce.fadd.v{LANES}f32", types.float32, [ir.FloatType()(-0.0)], ["reassoc"]
    )
    sqrt = _of_one_vector(f"llvm.sqrt.v{LANES}f32", _vector)
    minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
    maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
    greater = _lanewise(
        lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _LLVM_VECTOR)
    )


def empty(*shape: int) -> Floats:
    """An uninitialised array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    room = np.empty(size + LANES, np.float32)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + size].reshape(shape)


@kernel(inline=True)
def multiply(
    left: Floats,
    left_at: int,
    left_steps: tuple[int, int],
    right: Floats,
    right_at: int,
    product: Floats,
    product_at: int,
    shape: tuple[int, int, int],
    accumulate: bool,
) -> None:
    """The product of two small matrices that lie at the given offsets, summed in registers.

    `shape` is (rows, depth, columns): rows a multiple of `TILE_ROWS`, columns of `LANES`. `right`
    and `product` are row-major. `left_steps` is the distance between the rows and between the
    columns of `left`, which can thus be read transposed. `accumulate` adds to `product`.
    """
    rows, depth, columns = shape
    row_step, depth_step = left_steps
    for column in range(0, columns, LANES):
        for row in range(0, rows, TILE_ROWS):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0)
            for k in range(depth):
                factor = load(right, right_at + k * columns + column)
                at = left_at + row * row_step + k * depth_step
                s0 += broadcast(left, at) * factor
                s1 += broadcast(left, at + row_step) * factor
                s2 += broadcast(left, at + 2 * row_step) * factor
                s3 += broadcast(left, at + 3 * row_step) * factor
                if WIDE:
                    s4 += broadcast(left, at + 4 * row_step) * factor
                    s5 += broadcast(left, at + 5 * row_step) * factor
                    s6 += broadcast(left, at + 6 * row_step) * factor
                    s7 += broadcast(left, at + 7 * row_step) * factor
            sums = (s0, s1, s2, s3, s4, s5, s6, s7)
            for index in range(TILE_ROWS):
                at = product_at + (row + index) * columns + column
                store(product, at, sums[index] + load(product, at) if accumulate else sums[index])
