"""Label pictures: which classes a set of them holds, and which class each pixel is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Bytes
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.class_images import Mark, Marked
from shapewise_facade_parser.legend import (
    CMP,
    ECP,
    MOST_CLASSES,
    UNLABELLED,
    Legend,
    split_entry,
    usual_colour,
)

_GREY = 0x010101
_RAREST_COLOUR = 2e-4
"""The share of pixels below which a colour is taken for the smoothed edge of two others."""
_MOST_STRAYS = 0.05


class Found(NamedTuple):
    """The classes of a data set."""

    legend: Legend
    by_colour: bool
    named: bool
    """Otherwise the names are made up from the values."""


def census(pictures: Iterable[Marked]) -> Counter[Mark]:
    """How many pixels have each mark."""
    counts: Counter[Mark] = Counter()
    for picture in pictures:
        counts.update(dict(zip(_marks(picture), picture.counts, strict=True)))
    return counts


def find_classes(counts: Counter[Mark], entries: Sequence[str] = ()) -> Found:
    """The legend of labels with these marks. `entries` are ``name`` or ``name=#rrggbb``.

    Without entries, the colours of ECP and of CMP are known by name.
    """
    marks = [mark for mark in counts if mark != Mark(None, None)]
    indices = {mark.value for mark in marks}
    # Tools that optimise palettes give one index different colours in different files.
    by_colour = None in indices or len(indices) < len({m for m in marks if m.colour is not None})
    if any(split_entry(entry)[1] is not None for entry in entries):
        return Found(Legend.of(entries), any(mark.colour is not None for mark in marks), True)
    if not by_colour:
        colours = {m.value: m.colour for m in sorted(marks, key=lambda m: m.value or 0)}
        listed = {index: colour for index, colour in colours.items() if index is not None}
        listed.pop(UNLABELLED, None)
    elif entries:
        raise InvalidInputError("the labels are coded by colour, so give classes as name=#rrggbb")
    else:
        listed = dict(enumerate(_class_colours(counts)))
    if not 2 <= len(listed) <= MOST_CLASSES or max(listed) > UNLABELLED or min(listed) < 0:
        raise InvalidInputError(
            f"the labels hold {len(listed)} classes, apart from unlabelled pixels (255, or black); "
            f"there must be 2 to {MOST_CLASSES}, below 255, in a lossless format such as PNG"
        )

    if not entries and (legend := _published(listed, by_colour)):
        return Found(legend, by_colour, True)
    if not entries:
        names = {v: f"class_{listed[v]:06x}" if by_colour else f"class_{v}" for v in listed}
    elif max(listed) < len(entries):
        names = dict(enumerate(entries))
    elif len(listed) == len(entries):
        names = dict(zip(listed, entries, strict=True))
    else:
        raise InvalidInputError(
            f"classes has {len(entries)} names, and the labels hold the values {list(listed)}"
        )
    own = listed if len(set(listed.values()) - {None}) == len(listed) else {}
    described = [
        {"name": name, "value": value, "colour": own.get(value, usual_colour(name, value))}
        for value, name in names.items()
    ]
    return Found(Legend.checked(described), by_colour, bool(entries))


def class_numbers(picture: Marked, legend: Legend, *, by_colour: bool | None = None) -> Bytes:
    """(H, W) class numbers, and one more than the last where a pixel is unlabelled.

    By default a picture is read by its colours if they are the legend's, and else by its indices.
    """
    marks = _marks(picture)
    colours: dict[int | None, int] = {
        kind.colour: number for number, kind in enumerate(legend.classes)
    }
    values: dict[int | None, int] = {
        kind.value: number for number, kind in enumerate(legend.classes)
    }
    indexed = [mark for mark in marks if mark.value is not None]
    if by_colour is None:
        by_colour = len(colours) == len(legend) and all(
            mark.colour in colours for mark in indexed if mark.value != UNLABELLED
        )
    if not indexed or (by_colour and any(mark.colour is not None for mark in indexed)):
        keys, known, blank = [mark.colour for mark in marks], colours, (None, 0)
    else:
        keys, known, blank = [mark.value for mark in marks], values, (None, UNLABELLED)
    strays: Counter[int | None] = Counter()
    for key, count in zip(keys, picture.counts, strict=True):
        if key not in known and key not in blank:
            strays[key] += count
    if strays.total() > (_MOST_STRAYS * picture.places.size if known is colours else 0):
        stray = strays.most_common(1)[0][0]
        mark = f"colour #{stray:06x}" if known is colours else f"value {stray}"
        raise InvalidInputError(f"the {mark} is none of the classes {', '.join(legend.names)}")
    return np.array([known.get(key, len(legend)) for key in keys], np.uint8)[picture.places]


def _published(colours: dict[int, int | None], by_colour: bool) -> Legend | None:
    """ECP's or CMP's classes, if these values have their colours."""
    for known in (ECP, CMP):
        kinds = {kind.colour: kind for kind in known.classes}
        found = {value: kinds[colour] for value, colour in colours.items() if colour in kinds}
        same_values = not by_colour and all(value == kind.value for value, kind in found.items())
        # Two or three pure colours may be ECP's by chance, unless their values are too.
        if len(set(found.values())) == len(colours) and (len(colours) > 3 or same_values):
            if not by_colour:
                found = {v: kind.model_copy(update={"value": v}) for v, kind in found.items()}
            return Legend.checked(sorted(found.values(), key=lambda kind: kind.value))
    return None


def _marks(picture: Marked) -> list[Mark]:
    """Indices that a tool saved as RGB are dark greys, and count as indices still."""
    dark = {level * _GREY for level in (*range(MOST_CLASSES), UNLABELLED)}
    if all(mark.value is None and mark.colour in dark for mark in picture.marks):
        return [Mark((mark.colour or 0) // _GREY, None) for mark in picture.marks]
    return picture.marks


def _class_colours(counts: Counter[Mark]) -> list[int | None]:
    totals: Counter[int | None] = Counter()
    for mark, count in counts.items():
        totals[mark.colour] += count
    least = _RAREST_COLOUR * counts.total()
    return [*sorted(colour for colour, count in totals.items() if colour and count >= least)]
