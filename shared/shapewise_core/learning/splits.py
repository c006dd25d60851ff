"""Which part of a data set is scored, and which is held out from training."""

from collections.abc import Callable, Sequence, Sized

import numpy as np

from shapewise_core.errors import InvalidInputError

_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 30


def choose_split(split: str, members: Callable[[str], Sized]) -> str:
    """The `split` asked for, or the first of ``test``, ``val`` and ``all`` that has `members`."""
    present = [name for name in ("test", "val", "all", "train") if len(members(name))]
    if not present:
        raise InvalidInputError("the data set has nothing to score")
    if split and split not in present:
        raise InvalidInputError(f"the data set has no split {split!r}, only {', '.join(present)}")
    return split or present[0]


def hold_out(splits: Sequence[str], eligible: Sequence[int], seed: int) -> set[int]:
    """The places to validate on: those in ``val``, or else 15% of the `eligible`, at most 30."""
    if named := {at for at, split in enumerate(splits) if split == "val"}:
        return named
    count = min(_MOST_HELD_OUT, max(1, round(_HELD_OUT_SHARE * len(eligible))))
    return set(np.random.default_rng(seed).permutation(eligible)[:count].tolist())
