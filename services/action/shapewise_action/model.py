"""A trained recogniser, and its file."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from shapewise_action import actor
from shapewise_action.actor import ActorFinder, Perceptron
from shapewise_action.calibration import Calibration
from shapewise_action.description import WORDS, Vocabulary
from shapewise_action.descriptors import ON_ACTOR, PLACE_LENGTH, PLAIN, Channel
from shapewise_action.fisher import Mixture
from shapewise_action.parts import PAIRS, PARTS, PartModels
from shapewise_action.relations import RELATION_LENGTH
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.methods import check_model_method
from shapewise_core.learning.model_file import ModelFile

METHOD = "parts"
_LEAST_SPREAD = 1e-15  # Dividing by less would overflow.


@dataclass(frozen=True)
class Recogniser:
    """All that recognition needs."""

    actions: tuple[str, ...]
    finder: ActorFinder
    vocabulary: Vocabulary
    parts: PartModels
    calibration: Calibration

    def to_file(self) -> ModelFile:
        """The part models, which are nearly all of it, are kept at half precision."""
        tuples: dict[str, Any] = {
            "first": self.finder.first,
            "second": self.finder.second,
            "parts": PartModels._make(weights.astype(np.float16) for weights in self.parts),
            "calibration": self.calibration,
            **{f"whole{n}": each for n, each in enumerate(self.vocabulary.for_whole)},
            **{f"group{n}": each for n, each in enumerate(self.vocabulary.for_groups)},
        }
        arrays = {
            f"{prefix}.{name}": values
            for prefix, each in tuples.items()
            for name, values in each._asdict().items()
        }
        config = {"actions": list(self.actions), "either_way": self.vocabulary.either_way}
        return ModelFile("action", METHOD, arrays, config)


def load(file: ModelFile) -> Recogniser:
    """Read a model, checking every shape."""
    check_model_method(file.method, (METHOD,))
    actions = file.config.get("actions")
    if not (
        isinstance(actions, list) and actions and all(isinstance(a, str) and a for a in actions)
    ):
        raise InvalidInputError("the model does not name its actions")

    def read(kind: Any, prefix: str, *shapes: tuple[int, ...]) -> Any:
        named = zip(kind._fields, shapes, strict=True)
        return kind(*(file.array(f"{prefix}.{name}", np.float32, shape) for name, shape in named))

    def mixture(prefix: str, channel: Channel) -> Mixture:
        places = PLACE_LENGTH * channel.placed
        each = WORDS, channel.components + places
        found: Mixture = read(
            Mixture, prefix, (channel.length + places, each[1]), (WORDS,), each, each
        )
        if min(found.shares.min(), found.variances.min()) < _LEAST_SPREAD:
            raise InvalidInputError(f"the model's {prefix!r} is not a mixture of Gaussians")
        return found

    first, second = (
        read(Perceptron, prefix, (cues + 1, actor.HIDDEN), (actor.HIDDEN + 1,))
        for prefix, cues in zip(("first", "second"), actor.CUES, strict=True)
    )
    mixtures = [
        tuple(mixture(f"{prefix}{n}", channel) for n, channel in enumerate(channels))
        for prefix, channels in (("whole", PLAIN), ("group", ON_ACTOR))
    ]
    whole, group = (sum(2 * each.means.size for each in side) for side in mixtures)
    count = len(actions)
    return Recogniser(
        tuple(actions),
        ActorFinder(first, second),
        Vocabulary(mixtures[0], mixtures[1], bool(file.config.get("either_way"))),
        read(
            PartModels,
            "parts",
            (count, whole),
            (count, PARTS, group),
            (count, len(PAIRS), RELATION_LENGTH),
        ),
        read(Calibration, "calibration", (1,), (count,)),
    )


@cache
def default() -> Recogniser:
    """The shipped model."""
    return load(ModelFile.shipped("shapewise_action"))
