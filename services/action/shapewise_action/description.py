"""A window as the part model sees it: the thesis's S, with the whole clip's term and its groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag

from shapewise_action import groups
from shapewise_action.actor import Actor
from shapewise_action.descriptors import ON_ACTOR, PLACE_LENGTH, PLAIN, Channel, on_actor, plain
from shapewise_action.fisher import Mixture, unit
from shapewise_action.relations import relations
from shapewise_action.trajectories import Trajectories
from shapewise_core.arrays import Bools, Floats
from shapewise_core.compute import parallel
from shapewise_core.learning.components import principal_axes

WORDS = 32
_SAMPLES = 30_000


class Description(NamedTuple):
    """G is the number of groups."""

    whole: Floats
    """h_0."""
    groups: Floats
    """(G, length): each h_k."""
    relations: Floats
    """(scales, G, G, length)."""
    layouts: Floats
    """(G, 2): each group's share of the actor, and how far it lies below the actor's centre."""
    members: Bools
    """(G, N) of the actor's trajectories."""


@dataclass(frozen=True)
class Vocabulary:
    """A mixture for each channel of the whole clip's descriptors, and of the groups'."""

    for_whole: tuple[Mixture, ...]
    for_groups: tuple[Mixture, ...]
    either_way: bool
    """Whether an action and its mirror image are the same."""

    @classmethod
    def learn(cls, clips: Sequence[Trajectories], actors: Sequence[Actor], seed: int) -> Self:
        each = -(-_SAMPLES // (2 * len(actors)))
        samples = [
            [
                channel[:each].copy()
                for channel in (*plain(tracks, mirror), *on_actor(actor, mirror))
            ]
            for tracks, actor in zip(clips, actors, strict=True)
            for mirror in (False, True)
        ]

        def learn(index: int) -> Mixture:
            descriptors = np.vstack([sample[index] for sample in samples])
            projection = _projection(descriptors, (*PLAIN, *ON_ACTOR)[index])
            return Mixture.learn(descriptors, projection, WORDS, seed)

        mixtures = parallel.map(learn, range(len(samples[0])), stage="learning the vocabulary")
        return cls(tuple(mixtures[: len(PLAIN)]), tuple(mixtures[len(PLAIN) :]), either_way=True)

    def whole(self, tracks: Trajectories) -> Floats:
        views = [plain(tracks, mirror) for mirror in self._mirrors]
        return _encoded(views, self.for_whole, np.ones((1, len(tracks.starts)), np.float32)).ravel()

    def describe(self, tracks: Trajectories, actor: Actor) -> Description:
        members = groups.group(actor.tracks)
        weights = members * actor.weights
        masses = weights.sum(axis=1)
        views = [on_actor(actor, mirror) for mirror in self._mirrors]
        return Description(
            self.whole(tracks),
            _encoded(views, self.for_groups, weights),
            relations(actor.tracks, weights, either_way=self.either_way),
            np.column_stack([masses / masses[0], weights @ actor.places[:, 1] / masses]),
            members,
        )

    @property
    def _mirrors(self) -> tuple[bool, ...]:
        return (False, True) if self.either_way else (False,)


def _projection(descriptors: Floats, channel: Channel) -> Floats:
    """Onto the principal components, with any place passed through as it is."""
    places = PLACE_LENGTH * channel.placed
    axes = principal_axes(descriptors[:, : channel.length], channel.components)
    return np.asarray(block_diag(axes, np.eye(places)), np.float32)


def _encoded(views: Sequence[list[Floats]], mixtures: Sequence[Mixture], weights: Floats) -> Floats:
    vectors = [
        unit(np.sum([mixture.encode(view[channel], weights) for view in views], axis=0))
        for channel, mixture in enumerate(mixtures)
    ]
    return unit(np.hstack(vectors))
