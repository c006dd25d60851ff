"""The network's operations as PyTorch functions, forwards and backwards on our own kernels.

Winograd's convolution trains about three times faster on a CPU than PyTorch's own.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from shapewise_core.arrays import Floats
from shapewise_core.compute import simd
from shapewise_core.compute.jit import kernel
from shapewise_core.learning.network import resampling, winograd


def convolve(
    maps: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    skip: Tensor | None = None,
    relu: bool = False,
) -> Tensor:
    """As `winograd.convolve`, with (3, 3, inputs, outputs) weights."""
    return _apply(_Convolve, maps, weight, bias, skip, relu)


def halve(maps: Tensor) -> Tensor:
    """The mean of each 2x2 square. The sides must be even."""
    return _apply(_Halve, maps)


def merge(coarse: Tensor, fine: Tensor) -> Tensor:
    """`fine` plus `coarse` at twice its size."""
    return _apply(_Merge, coarse, fine)


def _apply(function: Any, *arguments: object) -> Tensor:
    result: Tensor = function.apply(*arguments)
    return result


def _array(tensor: Tensor) -> Floats:
    array: Floats = tensor.detach().contiguous().numpy()
    return array


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        maps: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        skip: Tensor | None,
        relu: bool,
    ) -> Tensor:
        filters = winograd.transform(_array(weight))
        addend = None if skip is None else _array(skip)
        result = torch.from_numpy(
            winograd.convolve(
                _array(maps),
                filters,
                None if bias is None else _array(bias),
                skip=addend,
                relu=relu,
            )
        )
        context.relu = relu
        context.save_for_backward(maps, weight, result)
        return result

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        maps, weight, result = map(_array, context.saved_tensors)
        gradient, by_bias = _array(gradients[0]), np.zeros(result.shape[3], np.float32)
        if context.relu or context.needs_input_grad[2]:
            incoming, gradient = gradient, simd.empty(*result.shape)
            _pass_rectifier(incoming, result, 0.0 if context.relu else -np.inf, gradient, by_bias)
        by_maps = None
        if context.needs_input_grad[0]:
            reverse = winograd.transform(np.ascontiguousarray(weight[::-1, ::-1].swapaxes(2, 3)))
            by_maps = winograd.convolve(gradient, reverse)
        arrays = (by_maps, winograd.weight_gradient(maps, gradient), by_bias, gradient, None)
        wanted = zip(arrays, context.needs_input_grad, strict=True)
        return tuple(torch.from_numpy(array) if needed else None for array, needed in wanted)


@kernel
def _pass_rectifier(
    incoming: Floats, result: Floats, floor: float, passed: Floats, totals: Floats
) -> None:
    """Keep the gradient where the result was above the floor, and sum it per channel."""
    for start in range(0, result.size, len(totals)):
        for channel in range(0, len(totals), simd.LANES):
            at = start + channel
            value = simd.load(incoming, at) * simd.greater(simd.load(result, at), floor)
            simd.store(passed, at, value)
            simd.store(totals, channel, simd.load(totals, channel) + value)


class _Halve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor) -> Tensor:
        context.shape = maps.shape
        return torch.from_numpy(resampling.halve(_array(maps)))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        by_maps = simd.empty(*context.shape)
        resampling.enlarge(_array(gradients[0]), by_maps, weight=0.25)
        return torch.from_numpy(by_maps)


class _Merge(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, coarse: Tensor, fine: Tensor) -> Tensor:
        merged = simd.empty(*fine.shape)
        resampling.enlarge(_array(coarse), merged, plus=_array(fine))
        return torch.from_numpy(merged)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        return torch.from_numpy(resampling.halve(_array(gradients[0]), 1.0)), gradients[0]
