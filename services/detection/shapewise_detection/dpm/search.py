"""Detection with any number of mixtures on one pyramid."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapewise_core.arrays import Bytes, Floats, Longs, size_of
from shapewise_core.compute import parallel
from shapewise_core.vision import boxes
from shapewise_detection.detections import Detection
from shapewise_detection.dpm import pyramid, quantisation, regression
from shapewise_detection.dpm.matching import EXACT_METHODS, P_E, UNLIMITED, Levels, Matcher, Method
from shapewise_detection.dpm.pyramid import TICKS
from shapewise_detection.dpm.star import Hypotheses
from shapewise_detection.ground_plane import GroundPlane

_FEW_PARTS = 16
"""Up to this many part filters, quantising the cells takes as long as scoring them exactly."""
_MOST_PER_LEVEL = 10_000
"""Bounds the memory that a threshold far down in the background can take."""
_HYPOTHESES_PER_OBJECT = 100
"""About the most that suppression merges into one detection."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to search."""

    method: Method = "auto"
    threshold: float | None = None
    """The least score. By default each model's own; or none, with `max_detections`."""
    max_detections: int | None = None
    """Keep only this many detections, the best of all models together."""
    levels: int | None = None
    """Pyramid levels to an octave. By default each model's own."""
    enlarge: bool | None = None
    """Search an octave finer, for objects of half the root's size. By default the model says."""
    p_e: float = P_E
    """For the methods on lookup bounds: the chance that a bound is allowed of being too low."""
    regress: bool = True
    """Fit each box to the parts, instead of reporting the root's window."""
    coverage: float = 0.5
    """A detection goes if a better one of its class covers more than this share of it."""
    ground: GroundPlane | None = None
    """Drop objects whose size does not fit their place. It is applied by `detection.detect`."""

    def ticks_for(self, matcher: Matcher, size: tuple[int, int]) -> range:
        model = matcher.mixture
        first_octave = model.first_octave if self.enlarge is None else -self.enlarge
        return pyramid.root_ticks(size, self.levels or model.levels, first_octave)

    def threshold_for(self, matcher: Matcher) -> float:
        if self.threshold is not None:
            return float(self.threshold)
        return matcher.mixture.threshold if self.max_detections is None else -np.inf


class _Incumbents:
    """The best `limit` scores found by any model so far. Nothing below them need be found."""

    def __init__(self, limit: int) -> None:
        self.limit, self.bar = limit, -np.inf
        self._scores, self._lock = np.empty(0, np.float32), threading.Lock()

    def add(self, scores: Floats) -> None:
        if self.limit == UNLIMITED or not len(scores):
            return
        with self._lock:
            self._scores = np.sort(np.concatenate([self._scores, scores]))[-self.limit :]
            if len(self._scores) == self.limit:
                self.bar = float(self._scores[0])


class Scene:
    """An image's pyramid, with all that these models and options need of it."""

    def __init__(self, pixels: Bytes, matchers: Sequence[Matcher], options: Options) -> None:
        self.size = size_of(pixels)
        if options.method == "auto" and not _lookups_pay(matchers, options):
            options = replace(options, method="exhaustive")
        self.matchers, self.options = matchers, options
        self.ticks = [options.ticks_for(matcher, self.size) for matcher in matchers]
        self.grids = pyramid.build(pixels, set().union(*self.ticks))
        ticks = [] if options.method in EXACT_METHODS else sorted(self.grids)
        coded = parallel.map(lambda tick: quantisation.encode(self.grids[tick]), ticks)
        self._coded = dict(zip(ticks, coded, strict=True))

    def levels(self, model: int, tick: int) -> Levels:
        coded = (self._coded[tick], self._coded[tick - TICKS]) if self._coded else None
        later = tick // TICKS > self.matchers[model].mixture.first_octave
        return Levels(self.grids[tick], self.grids[tick - TICKS], later, coded)

    def hypotheses(self, incumbents: _Incumbents | None = None) -> list[tuple[Hypotheses, Floats]]:
        """For each model, its hypotheses before suppression and the size of each one's cells."""
        options, leaders = self.options, incumbents or _Incumbents(UNLIMITED)

        def match(job: tuple[int, int]) -> Hypotheses:
            matcher, levels = self.matchers[job[0]], self.levels(*job)
            threshold = max(options.threshold_for(matcher), leaders.bar)
            found = matcher.match(levels, options.method, threshold, options.p_e, leaders.limit)
            if len(found.scores) > _MOST_PER_LEVEL:
                found = found.where(np.argsort(-found.scores, kind="stable")[:_MOST_PER_LEVEL])
            leaders.add(found.scores)
            return found

        # A model at a time keeps its tables in the cache, and large levels first share out evenly.
        jobs = [(model, tick) for model, ticks in enumerate(self.ticks) for tick in ticks]
        if incumbents:  # Small levels first, which raise the bar at little cost.
            jobs.sort(key=lambda job: -(job[1] // TICKS))
        found = dict(zip(jobs, parallel.map(match, jobs), strict=True))
        merged = []
        for model, ticks in enumerate(self.ticks):
            levels = [found[model, tick] for tick in ticks]
            sizes = np.array([pyramid.cell_size(tick) for tick in ticks], np.float32)
            whole = Hypotheses(*map(np.concatenate, zip(*levels, strict=True)))
            cell_sizes = sizes.repeat([len(level.scores) for level in levels])
            kept = _best_components(whole, cell_sizes)
            kept = kept[whole.scores[kept] >= leaders.bar]  # Below the bar, some are missing.
            merged.append((whole.where(kept), cell_sizes[kept]))
        return merged

    def detections(self, incumbents: _Incumbents | None = None) -> list[Detection]:
        """What is left after suppression within each class, best first."""
        found = [
            detection
            for model, hypotheses in enumerate(self.hypotheses(incumbents))
            for detection in self._suppressed(model, *hypotheses)
        ]
        return sorted(found, key=lambda detection: -detection.score)

    def best(self) -> list[Detection]:
        """The first ``options.max_detections`` detections, without looking for the rest.

        Whether a hypothesis is suppressed depends only on better ones, so the detections above the
        bar are final. If they are too few, the search is repeated with room for more hypotheses.
        """
        count = self.options.max_detections or 1
        limit = 1 + (count - 1) * _HYPOTHESES_PER_OBJECT
        while True:
            found = self.detections(incumbents := _Incumbents(limit))
            if len(found) >= count or incumbents.bar == -np.inf:
                return found[:count]
            limit *= 8

    def _suppressed(self, model: int, found: Hypotheses, cell_sizes: Floats) -> list[Detection]:
        if not len(cell_sizes):
            return []
        mixture, components = self.matchers[model].mixture, found.roots[:, 0]
        filters = regression.filter_boxes(found, cell_sizes, self.matchers[model].star)
        windows = boxes.clipped(filters[:, 0], self.size)
        for index in np.unique(components) if self.options.regress else ():
            component = mixture.components[index]
            own = (components == index) & (boxes.areas(windows) > 0)
            own_filters = filters[own, : 1 + len(component.parts)]
            windows[own] = regression.predict(own_filters, windows[own], component.regression)
        windows = boxes.clipped(windows, self.size)
        detections = []
        for kept in boxes.suppress(windows, found.scores, coverage=self.options.coverage):
            component_index, score = int(components[kept]), float(found.scores[kept])
            parts = filters[kept, 1 : 1 + len(mixture.components[component_index].parts)]
            box, part_boxes = tuple(windows[kept].tolist()), tuple(map(tuple, parts.tolist()))
            detections.append(
                Detection(mixture.label, score, box, part_boxes, component_index, model)
            )
        return detections


def _lookups_pay(matchers: Sequence[Matcher], options: Options) -> bool:
    """Shortlists grow long once the threshold reaches the margin that negatives are held to."""
    parts = sum(len(matcher.star.anchors) for matcher in matchers)
    at_margin = options.threshold is not None and options.threshold <= -1
    return parts > _FEW_PARTS * (2 if at_margin else 1)


def _best_components(found: Hypotheses, cell_sizes: Floats) -> Longs:
    """The indices of the best hypothesis at each position, by level and then by position."""
    places = np.column_stack([found.roots[:, 1:], cell_sizes])
    order = np.lexsort((found.roots[:, 0], -found.scores, *places.T))
    return order[np.diff(places[order], axis=0, prepend=np.inf).any(axis=1)]


def search(pixels: Bytes, matchers: Sequence[Matcher], options: Options) -> list[Detection]:
    """The objects in a (height, width, 3) RGB image, best first."""
    scene = Scene(pixels, matchers, options)
    return scene.detections() if options.max_detections is None else scene.best()
