"""Training one class's mixture by latent SVM (Felzenszwalb et al., PAMI 2010, sections 4 and 5).

Roots are first fitted to warped positives and random windows. Every later round looks at each image
once, to place its objects anew and to mine its hard negatives, and then refits the weights.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapewise_core.arrays import Doubles, Floats
from shapewise_core.compute import parallel, progress, tasks
from shapewise_core.errors import InvalidInputError
from shapewise_core.vision import boxes as geometry
from shapewise_detection.dpm import hog, initialisation, mining, regression, svm
from shapewise_detection.dpm.model import Mixture, arrays_of
from shapewise_detection.dpm.pyramid import CELL
from shapewise_detection.dpm.samples import Items, Sample, working_side
from shapewise_detection.dpm.svm import Examples

_VIEWS_KEPT = 6
"""Positives from this many rounds are used together, sharing one example's weight."""
_POSITIVE_WEIGHT = 2.0
_C_OF_ALL_BOXES = 1.5
_C_RANGE = (0.006, 0.03)
_HARD = -1.05
"""Negatives that score less than this are not mined, and leave the cache."""
_CACHED_NEGATIVES = 8000
_CACHED_POSITIVES = 9000
_NEGATIVES_PER_ROUND = 3000
_MOST_PER_IMAGE = 100
_FEWEST_EMPTY_IMAGES = 200
_MOST_IMAGES = 2000


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What a user may choose."""

    components: int | None = None
    """Each is also mirrored. By default, as many as the boxes' shapes and number suggest."""
    parts: int = 8
    c: float | None = None
    """The weight of an error against the filters' norm. By default, more for few boxes."""
    seed: int = 0


class Trainer:
    """The state between rounds: one of each mirrored pair of components, and their examples."""

    def __init__(
        self, label: str, files: Mapping[str, bytes], samples: Sequence[Sample], recipe: Recipe
    ) -> None:
        self.label, self._files, self._recipe = label, files, recipe
        self._rng = np.random.default_rng(recipe.seed)
        self.max_side = working_side(samples)
        boxes = sum(len(each.boxes) for each in samples)
        self._c = recipe.c or float(np.clip(_C_OF_ALL_BOXES / boxes, *_C_RANGE))
        self._seeds = _whole_boxes(samples)
        sides = np.array(
            [(box[2:] - box[:2]) * each.reduction(self.max_side) for each, box in self._seeds]
        )
        self._groups = initialisation.aspect_groups(sides, recipe.components)
        sizes = [initialisation.root_size(sides[group]) for group in self._groups]
        self.components = [initialisation.blank(size) for size in sizes]
        self.root_side = float(CELL * np.sqrt(np.prod(sizes, axis=1).mean()))
        are_small = np.percentile(np.sqrt(sides.prod(axis=1)), 20) < 0.85 * self.root_side
        self._first_octave = -int(are_small)
        self.placed = 0
        """How many objects the last round found a window for."""
        self._forget_examples()

    def mixture(self) -> Mixture:
        """The model as it stands."""
        return Mixture(
            self.label,
            mining.with_mirrors(self.components),
            first_octave=self._first_octave,
            max_side=self.max_side,
        )

    def items(self, samples: Sequence[Sample]) -> Items:
        seed = int(self._rng.integers(1 << 31))
        return Items(self._files, samples, self.max_side, self.root_side, seed)

    def fit_roots(self, samples: Sequence[Sample]) -> None:
        """Fit each root to its group's warped boxes, and random windows."""
        mined = self._mine(samples, f"{self.label}: roots", floor=-np.inf)
        self._positives.append([self._warped(index) for index in range(len(self.components))])
        self._refit(mined)
        self._positives.clear()

    def add_parts(self) -> None:
        """Initialise parts from the roots."""
        parts = self._recipe.parts
        self.components = [initialisation.with_parts(each, parts) for each in self.components]
        self._forget_examples()

    def improve(self, samples: Sequence[Sample], stage: str) -> None:
        """One round of latent relabelling, hard-negative mining and refitting."""
        is_first = not any(len(each.duals) for each in self._negatives)
        mined = self._mine(samples, f"{self.label}: {stage}", floor=-np.inf if is_first else _HARD)
        positives = [self._examples(mined, "positive", n) for n in range(len(self.components))]
        self.placed = sum(len(each.duals) for each in positives)
        if not self.placed and not self._positives:
            raise InvalidInputError(f"the {self.label} boxes are too small or too thin to learn")
        self._positives.append(positives)
        while len(self._positives) > max(1, _CACHED_POSITIVES // max(self.placed, 1)):
            self._positives.popleft()
        self._cases.append({n: a for n, a in mined.items() if n.endswith(("inputs", "outputs"))})
        self._refit(mined)

    def _forget_examples(self) -> None:
        self._positives: deque[list[Examples]] = deque(maxlen=_VIEWS_KEPT)
        self._cases: deque[dict[str, Floats]] = deque(maxlen=_VIEWS_KEPT)
        self._negatives = [self._examples({}, "", n) for n in range(len(self.components))]

    def _mine(self, samples: Sequence[Sample], stage: str, floor: float) -> tasks.Arrays:
        """What `mining.mine` finds in a bounded choice of the images, joined by name."""
        shuffled = [samples[index] for index in self._rng.permutation(len(samples))]
        chosen = [each for each in shuffled if len(each.boxes)][:_MOST_IMAGES]
        totals = np.cumsum([len(each.boxes) for each in chosen])
        chosen = chosen[: np.searchsorted(totals, _CACHED_POSITIVES) + 1]
        empty = [each for each in shuffled if not len(each.boxes)]
        chosen += empty[: max(_FEWEST_EMPTY_IMAGES, len(chosen))]
        shared = arrays_of(self.components) | {
            "root_side": np.array(self.root_side),
            "quota": np.array(min(-(-_NEGATIVES_PER_ROUND // len(chosen)), _MOST_PER_IMAGE)),
            "floor": np.array(floor),
        }
        with progress.portion(0, 0.9):
            found = tasks.spread(mining.mine, shared, self.items(chosen), stage=stage)
        names = {name for each in found for name in each}
        return {n: np.concatenate([each[n] for each in found if n in each]) for n in names}

    def _examples(self, mined: tasks.Arrays, kind: str, index: int) -> Examples:
        component = self.components[index]
        length, parts = component.root.size + component.parts.size, len(component.parts)
        cells = mined.get(f"{kind}.{index}.cells", np.empty((0, length), np.uint8))
        moves = mined.get(f"{kind}.{index}.moves", np.empty((0, parts, 2), np.float32))
        return Examples(cells, moves, np.zeros(len(cells), np.float32))

    def _warped(self, index: int) -> Examples:
        group = self._rng.permutation(self._groups[index])[: _CACHED_POSITIVES // 10]
        samples = [replace(each, boxes=box[None]) for each, box in (self._seeds[n] for n in group)]
        items, size = self.items(samples), self.components[index].size

        def warp(number: int) -> Floats:
            view = mining.view_of(items[number], self.root_side)
            return initialisation.warped(view.pixels, view.boxes[0], size)

        cells = np.array(parallel.map(warp, range(len(items))))
        away = initialisation.facing_away(cells, self._rng)
        cells[away] = hog.mirrored(cells[away])
        count = len(cells)
        as_bytes = np.rint(cells.reshape(count, -1) * svm.BYTE).astype(np.uint8)
        return Examples(as_bytes, np.empty((count, 0, 2), np.float32), np.zeros(count, np.float32))

    def _refit(self, mined: tasks.Arrays) -> None:
        generators = self._rng.spawn(len(self.components))
        parallel.map(lambda n: self._refit_one(n, mined, generators[n]), range(len(generators)))

    def _refit_one(self, index: int, mined: tasks.Arrays, rng: np.random.Generator) -> None:
        views = [each[index] for each in self._positives]
        negatives = [self._negatives[index], self._examples(mined, "negative", index)]
        examples = svm.joined([*views, *negatives])
        positives = sum(len(each.duals) for each in views)
        signs = np.where(np.arange(len(examples.duals)) < positives, 1, -1).astype(np.float32)
        if not len(signs):
            return
        costs = self._c * np.where(signs > 0, _POSITIVE_WEIGHT / len(views), 1)
        component, scores = svm.solve(
            self.components[index], examples, signs, costs.astype(np.float32), rng
        )
        hardest = positives + np.argsort(-scores[positives:], kind="stable")
        hardest = hardest[: _CACHED_NEGATIVES // len(self.components)]
        self._negatives[index] = examples.where(hardest[scores[hardest] > _HARD - 0.1])
        cases = [each for each in self._cases if f"positive.{index}.inputs" in each]
        if cases:
            inputs, outputs = (
                np.concatenate([each[f"positive.{index}.{name}"] for each in cases])
                for name in ("inputs", "outputs")
            )
            component = replace(component, regression=regression.fit(inputs, outputs))
        self.components[index] = component


def _whole_boxes(samples: Sequence[Sample]) -> list[tuple[Sample, Doubles]]:
    """The boxes to take shapes from: those clear of the border, unless they are few."""
    every = [(each, box) for each in samples for box in each.boxes]
    clear = [
        (each, box)
        for each, box in every
        if (geometry.clipped(box + np.array([-1, -1, 1, 1]), each.size) != box).all()
    ]
    return clear if 2 * len(clear) >= len(every) else every
