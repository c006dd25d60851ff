"""Training a network on crops, for any inputs, outputs and loss. Needs the ``torch`` extra.

Convolutions follow Muon (Jordan et al., 2024), whose step is the momentum made orthogonal, with
the step size and weight decay of Liu et al., "Muon is Scalable for LLM Training" (2025). Biases and
gains follow Adam.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from shapewise_core.arrays import Bytes
from shapewise_core.compute import checkpoints, progress
from shapewise_core.learning.network.architecture import Architecture, Network
from shapewise_core.learning.network.trainable import Trainable

Batches = Callable[[np.random.Generator], tuple[Bytes, NDArray[Any]]]
"""Draws (images, height, width, inputs) crops, and the targets that the loss takes."""

Loss = Callable[[Tensor, Tensor], Tensor]
"""A mean over a batch, from its (images, height, width, outputs) logits and its targets."""

CHECKPOINT_SECONDS = 10.0
_WARM_UP_STEPS = 50
_DECAYING_SHARE = 0.7
_MOMENTUM = 0.95
_ADAM_BETAS = (0.9, 0.99)
_WHITENING_BATCHES = 4
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5


def soft_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """For independent probabilities: `targets` is uint8, 255 for certain, shaped as `logits`."""
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets / 255)


def train(
    start: Architecture | Network,
    batches: Batches,
    loss: Loss,
    *,
    steps: int,
    learning_rate: float,
    weight_decay: float = 0.05,
    seed: int = 0,
    checkpoint: str = "network",
) -> Network:
    """Train an architecture from scratch, or tune a network further.

    A `learning_rate` near 5e-3 suits the first and 1e-3 the second. It is held, then falls
    linearly to zero. Progress is reported, and the state is kept under the name `checkpoint`;
    a run that resumes from it ends with the same weights as one that was never stopped.
    """
    torch.set_num_threads(1)  # The convolutions use our pool, and PyTorch's would fight it.
    if isinstance(start, Network):
        model = Trainable(start)
    else:
        random = np.random.default_rng(seed)
        sample = np.concatenate([batches(random)[0] for _ in range(_WHITENING_BATCHES)])
        model = Trainable.from_scratch(start, sample, seed=seed)
    optimiser = _Optimiser(model.tensors, weight_decay)
    state = model.tensors | optimiser.moments

    done = 0
    if (saved := checkpoints.load(checkpoint)) is not None:
        done = int(saved["step"])
        for name, tensor in state.items():
            tensor.detach().copy_(torch.from_numpy(saved[name]))

    saved_at = time.monotonic()
    for step in range(done + 1, steps + 1):
        pixels, targets = batches(np.random.default_rng([seed, step]))
        loss(model.scores(pixels), torch.from_numpy(targets)).backward()
        rise = step / min(_WARM_UP_STEPS, steps / 10)
        fall = (steps + 1 - step) / (_DECAYING_SHARE * steps)
        optimiser.step(model.take_gradients(), step, learning_rate * min(rise, 1, fall))
        if step == steps or time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            arrays = {name: tensor.detach().numpy() for name, tensor in state.items()}
            checkpoints.save(checkpoint, arrays | {"step": step})
            saved_at = time.monotonic()
        progress.report("training the network", step, steps)
    return model.export()


class _Optimiser:
    """Its state is plain named tensors, because a checkpoint holds no pickles."""

    def __init__(self, tensors: dict[str, Tensor], weight_decay: float) -> None:
        self._learned = {name: tensor for name, tensor in tensors.items() if tensor.requires_grad}
        self._weight_decay = weight_decay
        self.moments = {
            f"{name}.{moment}": torch.zeros_like(tensor)
            for name, tensor in self._learned.items()
            for moment in (["first", "second"] if tensor.ndim == 1 else ["first"])
        }

    def step(self, gradients: dict[str, Tensor], count: int, rate: float) -> None:
        """Take step number `count`, counting from 1."""
        for name, gradient in gradients.items():
            tensor, first = self._learned[name].detach(), self.moments[f"{name}.first"]
            if tensor.ndim == 1:
                slow, slower = _ADAM_BETAS
                second = self.moments[f"{name}.second"].lerp_(gradient.square(), 1 - slower)
                size = rate * (1 - slower**count) ** 0.5 / (1 - slow**count)
                tensor.addcdiv_(first.lerp_(gradient, 1 - slow), second.sqrt() + 1e-10, value=-size)
            else:
                nesterov = gradient.lerp(first.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
                matrix = nesterov.flatten(0, 2)
                size = rate * 0.2 * max(matrix.shape) ** 0.5  # Steps as long as Adam's.
                tensor.mul_(1 - rate * self._weight_decay)
                tensor.sub_(_orthogonalise(matrix).view_as(tensor), alpha=size)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values brought near 1, by Newton-Schulz iteration.

    Each step multiplies by a polynomial in the small Gram matrix, so the steps are composed there
    and the tall matrix is multiplied once.
    """
    linear, cubic, quintic = _NEWTON_SCHULZ
    unit: Tensor = matrix / (matrix.norm() + 1e-20)
    gram = unit.T @ unit
    composed = torch.eye(len(gram))
    for _ in range(_NEWTON_SCHULZ_STEPS):
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        factor.diagonal().add_(linear)
        composed, gram = composed @ factor, factor @ gram @ factor
    return unit @ composed
