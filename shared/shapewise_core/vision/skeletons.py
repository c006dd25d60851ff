"""Morphological thinning of binary maps, 64 pixels at a time.

The method is algorithm A1 of Guo and Hall, "Parallel thinning with two-subiteration algorithms"
(1989), which is what MATLAB's ``bwmorph(mask, 'thin', Inf)`` runs.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapewise_core.arrays import Bools, Longs
from shapewise_core.compute import progress
from shapewise_core.compute.jit import kernel

Words = NDArray[np.uint64]

_BITS = 64
_ONE = np.uint64(1)
_LAST = np.uint64(_BITS - 1)


def skeleton(mask: Bools) -> Bools:
    """Thin an (H, W) mask to curves one pixel wide, keeping its connections and end points."""
    height, width = mask.shape
    rows = _thinned_words(mask)[2 : height + 2].view(np.uint8)
    return np.unpackbits(rows, axis=1, count=width, bitorder="little").view(np.bool_)


def skeleton_changes(masks: Iterable[Bools]) -> Iterator[Longs]:
    """For each mask, the flat indices at which its skeleton differs from the one before."""
    previous: Words | np.uint64 = np.uint64(0)
    for mask in masks:
        words = _thinned_words(mask)
        yield _set_bits((words ^ previous)[2:], mask.shape[1])
        previous = words


def _thinned_words(mask: Bools) -> Words:
    """A bit per pixel, with two empty rows above and below and an empty bit after each row."""
    height, width = mask.shape
    words = np.zeros((height + 4, width // _BITS + 1), np.uint64)
    packed = np.packbits(mask, axis=1, bitorder="little")
    words.view(np.uint8)[2:-2, : packed.shape[1]] = packed
    flat, halfway = words.ravel(), np.zeros(words.size, np.uint64)
    stride = words.shape[1]
    while _peel(flat, halfway, stride, False) | _peel(halfway, flat, stride, True):
        progress.check()
    return words


@kernel
def _peel(source: Words, target: Words, stride: int, turned: bool) -> bool:
    """One subiteration; the second is the first turned by 180 degrees. True if a pixel went."""
    count = len(source) - 4 * stride
    above, level, below = source[stride - 1 :], source[2 * stride - 1 :], source[3 * stride - 1 :]
    kept = target[2 * stride :]
    removed = np.uint64(0)
    for at in range(count):
        # The neighbours, anticlockwise from the east.
        x4, x3, x2 = _west_centre_east(above, at)
        x5, centre, x1 = _west_centre_east(level, at)
        x6, x7, x8 = _west_centre_east(below, at)
        some, several, _ = _tally(
            ~x1 & (x2 | x3), ~x3 & (x4 | x5), ~x5 & (x6 | x7), ~x7 & (x8 | x1)
        )
        _, two_odd, four_odd = _tally(x1 | x2, x3 | x4, x5 | x6, x7 | x8)
        _, two_even, four_even = _tally(x2 | x3, x4 | x5, x6 | x7, x8 | x1)
        connects_nothing = some & ~several
        on_a_side = two_odd & two_even & ~(four_odd & four_even)
        sheltered = (x6 | x7 | ~x4) & x5 if turned else (x2 | x3 | ~x8) & x1
        going = centre & connects_nothing & on_a_side & ~sheltered
        kept[at] = centre & ~going
        removed |= going
    return bool(removed != 0)


@kernel(inline=True)
def _west_centre_east(row: Words, at: int) -> tuple[Any, Any, Any]:
    before, word, after = row[at], row[at + 1], row[at + 2]
    return (word << _ONE) | (before >> _LAST), word, (word >> _ONE) | (after << _LAST)


@kernel(inline=True)
def _tally(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any]:
    """The bits that are set in at least one, at least two, and all of four words."""
    return a | b | c | d, (a & b) | (c & d) | ((a | b) & (c | d)), a & b & c & d


@kernel
def _set_bits(words: Words, width: int) -> Longs:
    found = []
    for y in range(words.shape[0]):
        for column in range(words.shape[1]):
            word, pixel = words[y, column], y * width + column * _BITS
            while word:
                if word & _ONE:
                    found.append(pixel)
                word >>= _ONE
                pixel += 1
    return np.array(found, np.int64)
