"""The ways to find a mixture's hypotheses on one pair of levels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from shapewise_core.arrays import Floats, Ints
from shapewise_core.compute import simd
from shapewise_detection.dpm import branch_and_bound, cascade, correlation, quantisation
from shapewise_detection.dpm import distance_transform as dt
from shapewise_detection.dpm.cascade import Evidence
from shapewise_detection.dpm.model import Mixture
from shapewise_detection.dpm.quantisation import Coded, SignedBytes, Table
from shapewise_detection.dpm.star import Frame, Hypotheses, frame_of, lay_out, spring_taps

Method = Literal["auto", "exhaustive", "branch_and_bound", "lookup", "cascade"]

EXACT_METHODS = ("exhaustive", "branch_and_bound")
P_E = 0.05
UNLIMITED = 1 << 62

_CROWDED = 0.4
"""With more than this share of its positions shortlisted, a level is quicker done exhaustively."""


class Bank:
    """(filters, 6, 6, 32), and the forms that each method wants them in, made on first use."""

    def __init__(self, filters: Floats) -> None:
        self.filters = simd.empty(*filters.shape)
        self.filters[:] = filters
        self.ones = np.ones(len(filters) + -len(filters) % simd.LANES, np.float32)

    @cached_property
    def transformed(self) -> Floats:
        return correlation.transformed(self.filters)

    @cached_property
    def table(self) -> Table:
        return quantisation.tabulate(self.filters, cascade.CONTRAST)

    @cached_property
    def plain_table(self) -> Table:
        return quantisation.tabulate(self.filters)

    def scores(self, cells: Floats) -> Floats:
        return correlation.correlate(cells, self.transformed)

    def evidence(self, cells: Floats, coded: Coded) -> Evidence:
        sums = quantisation.look_up(coded.offsets, self.table.entries)
        return Evidence(cells, self.filters, self.table, sums, coded.errors)

    def upper_bounds(self, coded: Coded, p_e: float) -> Floats:
        sums = quantisation.look_up(coded.offsets, self.plain_table.entries)
        return quantisation.upper_bounds(sums, coded.errors, self.plain_table, len(self.ones), p_e)


@dataclass(frozen=True)
class Levels:
    """A level for roots, and the level of twice its resolution for parts."""

    roots: Floats
    parts: Floats
    later: bool
    """Whether the roots lie beyond the model's first octave."""
    coded: tuple[Coded, Coded] | None = None


class Matcher:
    """A mixture, prepared once for any number of images."""

    def __init__(self, mixture: Mixture) -> None:
        self.mixture = mixture
        self.star, pieces, parts = lay_out(mixture)
        self.pieces, self.parts = Bank(pieces), Bank(parts)
        self.taps = spring_taps(mixture, len(self.parts.ones))
        self.biases = np.array([each.biases for each in mixture.components], np.float32).T.copy()
        moves = np.empty((0, np.diff(self.star.part_starts).max(), 2), np.int32)
        self._nothing = Hypotheses(np.empty((0, 3), np.int32), np.empty(0, np.float32), moves)

    def match(
        self, levels: Levels, method: Method, threshold: float, p_e: float, limit: int = UNLIMITED
    ) -> Hypotheses:
        """The hypotheses that reach `threshold`; or at least the best `limit` of them."""
        frame = frame_of(self.star, levels.roots, levels.parts)
        if method in EXACT_METHODS:
            scores = self.pieces.scores(levels.roots), self.parts.scores(levels.parts)
            return self.combine(*scores, levels.later, frame, method, threshold, limit)
        assert levels.coded is not None
        if method == "lookup":
            banks = zip((self.pieces, self.parts), levels.coded, strict=True)
            pieces, parts = (bank.upper_bounds(coded, p_e) for bank, coded in banks)
            return self.combine_bounds(pieces, parts, levels, frame, threshold, p_e)
        evidence = self._evidence(levels)
        totals = self._estimates(*evidence, levels.later, frame)
        energies = self._largest_energies
        moment = energies[0] * levels.coded[0].worst + energies[1] * levels.coded[1].worst
        roots, estimates = dt.at_least(totals, threshold - (moment / p_e) ** 0.5, frame)
        if method == "auto" and len(roots) > _CROWDED * totals.size:
            return self.match(levels, "exhaustive", threshold, p_e)
        return self._confirm(roots, estimates, evidence, levels.later, threshold, p_e)

    def totals(self, pieces: Floats, parts: Floats, later: bool, frame: Frame) -> Floats:
        """The exact score of every component at every root position, from its filters' scores."""
        totals = dt.root_scores(pieces, self.pieces.ones, self.biases[int(later)], self.star, frame)
        if parts.size:
            messages = dt.transform(parts, self.taps, frame)
            dt.add_parts(totals, messages, self.parts.ones, self.star, frame)
        return totals

    def combine(
        self,
        pieces: Floats,
        parts: Floats,
        later: bool,
        frame: Frame,
        method: Method,
        threshold: float,
        limit: int = UNLIMITED,
    ) -> Hypotheses:
        """The second half of an exact method, once the filters' scores are known."""
        if method == "exhaustive":
            roots, scores = dt.at_least(self.totals(pieces, parts, later, frame), threshold, frame)
        else:
            roots, scores = self._branch_and_bound(pieces, parts, later, frame, threshold, limit)
        return Hypotheses(roots, scores, dt.best_moves(parts, self.taps, self.star, roots))

    def combine_bounds(
        self,
        pieces: Floats,
        parts: Floats,
        levels: Levels,
        frame: Frame,
        threshold: float,
        p_e: float,
    ) -> Hypotheses:
        """The second half of ``lookup``: shortlist on upper bounds, and score the list exactly."""
        roots, _ = self._branch_and_bound(pieces, parts, levels.later, frame, threshold, UNLIMITED)
        if not len(roots):
            return self._nothing
        unknown = np.full(len(roots), np.inf, np.float32)
        return self._confirm(roots, unknown, self._evidence(levels), levels.later, threshold, p_e)

    def _evidence(self, levels: Levels) -> tuple[Evidence, Evidence]:
        assert levels.coded is not None
        return (
            self.pieces.evidence(levels.roots, levels.coded[0]),
            self.parts.evidence(levels.parts, levels.coded[1]),
        )

    def _confirm(
        self,
        roots: Ints,
        estimates: Floats,
        evidence: tuple[Evidence, Evidence],
        later: bool,
        threshold: float,
        p_e: float,
    ) -> Hypotheses:
        if not len(roots):
            return self._nothing
        taps, biases = (self.taps, self._byte_taps), self.biases[int(later)]
        return cascade.confirm(
            roots, estimates, *evidence, *taps, biases, self.star, threshold, p_e
        )

    def _branch_and_bound(
        self, pieces: Floats, parts: Floats, later: bool, frame: Frame, threshold: float, limit: int
    ) -> tuple[Ints, Floats]:
        roots = dt.root_scores(pieces, self.pieces.ones, self.biases[int(later)], self.star, frame)
        gains = self._interval_gains
        return branch_and_bound.search(roots, parts, gains, self.star, frame, threshold, limit)

    def _estimates(self, pieces: Evidence, parts: Evidence, later: bool, frame: Frame) -> Floats:
        biases = self._biases_with_means[int(later)]
        totals = dt.root_scores(pieces.sums, pieces.table.units, biases, self.star, frame)
        messages = dt.transform(parts.sums, self._byte_taps, frame)
        dt.add_parts(totals, messages, parts.table.units, self.star, frame)
        return totals

    def _by_component(self, of_pieces: Floats, of_parts: Floats) -> Floats:
        """(components, 2): the sums over each component's lanes in the two banks."""
        banks = (of_pieces, self.star.piece_starts), (of_parts, self.star.part_starts)
        sums = [np.diff(np.append(0, np.cumsum(values))[starts]) for values, starts in banks]
        return np.array(sums, np.float32).T

    @cached_property
    def _largest_energies(self) -> list[float]:
        energies = self._by_component(self.pieces.table.energies, self.parts.table.energies)
        return list(energies.max(axis=0).tolist())

    @cached_property
    def _biases_with_means(self) -> Floats:
        means = self._by_component(self.pieces.table.means, self.parts.table.means)
        return np.asarray(self.biases + means.sum(axis=1), np.float32)

    @cached_property
    def _byte_taps(self) -> SignedBytes:
        units = self.parts.table.units
        steps = np.rint(spring_taps(self.mixture, len(units)) / units)
        return np.asarray(np.clip(steps, -128, 127), np.int8)

    @cached_property
    def _interval_gains(self) -> Floats:
        return branch_and_bound.interval_gains(self.taps, self.star)
