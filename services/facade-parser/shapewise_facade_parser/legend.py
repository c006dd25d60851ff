"""The classes that a facade is divided into: their names, colours and label values."""

import colorsys
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from shapewise_core.arrays import Bools, Bytes
from shapewise_core.errors import InvalidInputError
from shapewise_core.validation import validated

UNLABELLED = 255
"""The label of a pixel that shows no facade, or that nobody has labelled."""
MOST_CLASSES = 64
NOTHING = "nothing"
"""In a grammar, the class that follows a legend's own: no facade."""

_SYNONYMS = {
    "facade": "wall",
    "façade": "wall",
    "building": "wall",
    "balconies": "balcony",
    "shopfront": "shop",
    "storefront": "shop",
    "background": "outside",
    "ground": "outside",
    "street": "outside",
    "road": "outside",
} | {f"{role}s": role for role in ("window", "wall", "door", "roof", "shop", "chimney")}


class FacadeClass(BaseModel):
    """One kind of element."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[^\p{Cc}]+$")]
    value: Annotated[int, Field(ge=0, lt=UNLABELLED)]
    """Its index in a label picture."""
    colour: Annotated[int, Field(ge=0, le=0xFFFFFF)]
    """0xRRGGBB."""


class Legend(BaseModel):
    """Classes in the order of their merits. A class's place in it is its number."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    classes: Annotated[tuple[FacadeClass, ...], Field(min_length=2, max_length=MOST_CLASSES)]

    @model_validator(mode="after")
    def _all_distinct(self) -> Self:
        for what, keys in [
            ("name", list(map(key, self.names))),
            ("value", self.values[:-1].tolist()),
        ]:
            if len(set(keys)) < len(keys):
                raise ValueError(f"two classes have the same {what}")
        return self

    @classmethod
    def checked(cls, classes: object) -> Self:
        """From a user's or a model file's list of names, values and colours."""
        return validated(cls, {"classes": classes})

    @classmethod
    def of(cls, entries: Sequence[str]) -> Self:
        """From entries ``name`` or ``name=#rrggbb``. Familiar names default to ECP's colours."""
        classes = []
        for value, entry in enumerate(entries):
            name, colour = split_entry(entry)
            colour = usual_colour(name, value) if colour is None else colour
            classes.append({"name": name, "value": value, "colour": colour})
        return cls.checked(classes)

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def names(self) -> list[str]:
        return [kind.name for kind in self.classes]

    @property
    def roles(self) -> list[str]:
        """What each class is to the measures and the 3D model, and last what `NOTHING` is."""
        return [*map(role, self.names), "outside"]

    @property
    def values(self) -> Bytes:
        """The label value of each class number, `NOTHING` included."""
        return np.array([kind.value for kind in self.classes] + [UNLABELLED], np.uint8)

    @property
    def colours(self) -> Bytes:
        """(classes + 1, 3) RGB. `NOTHING` is black."""
        packed = np.array([kind.colour for kind in self.classes] + [0])
        return np.asarray(packed[:, np.newaxis] >> [16, 8, 0] & 255, np.uint8)

    def having(self, *roles: str) -> Bools:
        """Which class numbers have one of these roles."""
        return np.array([found in roles for found in self.roles])

    def find(self, name: str) -> int | None:
        """The number of the class with this name, or else with its role."""
        for wanted, names in [(key(name), map(key, self.names)), (role(name), self.roles[:-1])]:
            if wanted in (listed := list(names)):
                return listed.index(wanted)
        return None


def key(name: str) -> str:
    """A name as it is compared: letter case, spaces and the form of accents do not count."""
    return "_".join(unicodedata.normalize("NFC", name).casefold().split())


@lru_cache(maxsize=1024)
def role(name: str) -> str:
    """``wall`` for ``Facade``, ``window`` for ``windows``."""
    return _SYNONYMS.get(key(name), key(name))


def split_entry(entry: str) -> tuple[str, int | None]:
    """The name in ``name`` or ``name=#rrggbb``, and the colour."""
    name, equals, colour = (part.strip() for part in entry.partition("="))
    if equals and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise InvalidInputError(f"classes: {entry[:80]!r} is neither a name nor name=#rrggbb")
    return name, int(colour[1:], 16) if equals else None


def usual_colour(name: str, value: int) -> int:
    """ECP's for a class that it has. Other values get colours that differ by the golden angle."""
    if (number := ECP.find(name)) is not None:
        return ECP.classes[number].colour
    red, green, blue = colorsys.hsv_to_rgb(0.618 * value % 1, 0.55, 0.6 + 0.15 * (value % 3))
    return int(255 * red) << 16 | int(255 * green) << 8 | int(255 * blue)


def _published(first: int, **colours: int) -> Legend:
    entries = enumerate(colours.items(), first)
    return Legend.checked([{"name": n, "value": v, "colour": c} for v, (n, c) in entries])


ECP = _published(
    0,
    window=0xFF0000,
    wall=0xFFFF00,
    balcony=0x8000FF,
    door=0xFF8000,
    roof=0x0000FF,
    sky=0x80FFFF,
    shop=0x00FF00,
    chimney=0x808080,
)
CMP = _published(
    1,
    background=0x0000AA,
    facade=0x0000FF,
    window=0x0055FF,
    door=0x00AAFF,
    cornice=0x00FFFF,
    sill=0x55FFAA,
    balcony=0xAAFF55,
    blind=0xFFFF00,
    deco=0xFFAA00,
    molding=0xFF5500,
    pillar=0xFF0000,
    shop=0xAA0000,
)
