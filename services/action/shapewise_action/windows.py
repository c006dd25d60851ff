"""A video as overlapping windows of about the length of one action."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shapewise_action import trajectories
from shapewise_action.trajectories import LENGTH, Progress, Trajectories
from shapewise_core.arrays import Doubles, Floats
from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.video import Video

TICKS = 40
HOP = 20
MOST_TRAJECTORIES = 2500
LEAST_TRAJECTORIES = 12
"""Fewer than this are taken for noise."""

_LEAST_SECONDS = 0.29
_LONGEST_CLIP = 50  # Ticks. Up to this, a video is one window.


@dataclass(frozen=True)
class Window:
    """The trajectories that lie wholly within some frames. Its ticks count from 0."""

    tracks: Trajectories
    size: tuple[int, int]
    """The working size."""
    first_frame: int
    ticks: Doubles
    """Of each frame from the first on."""
    seconds: Doubles
    """Where it starts and ends in the video."""

    @property
    def moves(self) -> bool:
        return len(self.tracks.starts) >= LEAST_TRAJECTORIES

    def positions(self, tracks: Trajectories) -> Floats:
        """(N, frames, 2): where some of its tracks are in each frame; NaN before and after."""
        points, ages = tracks.points, self.ticks - tracks.starts[:, None]
        earlier = np.clip(ages.astype(int), 0, LENGTH - 1)
        before, after = (np.take_along_axis(points, earlier[..., None] + n, 1) for n in (0, 1))
        between = before + (ages - earlier)[..., None] * (after - before)
        alive = (ages >= 0) & (ages <= LENGTH)
        return np.where(alive[..., None], between, np.nan).astype(np.float32)


def check_length(video: Video) -> None:
    """Refuse a video in which no trajectory could run its course."""
    frame_ticks = trajectories.ticks_in(video.seconds / video.frame_count)
    if (video.frame_count - 1) * frame_ticks < LENGTH or video.seconds < _LEAST_SECONDS:
        raise InvalidInputError(
            f"its {video.frame_count} frames last {video.seconds:.2f} s, too short for an action; "
            "send at least half a second"
        )


def windows(video: Video) -> Iterator[Window]:
    """Each window in turn, in memory that does not depend on the video's length."""
    check_length(video)
    size = trajectories.working_size(video)
    recent: deque[Progress] = deque()
    due = _LONGEST_CLIP + 1  # The tick at which the next window is whole.
    covered = 0
    for now in trajectories.follow(video):
        progress.report("tracking", now.frame, video.frame_count)
        recent.append(now)
        if now.tick >= due:
            if not covered:  # Only now is the video known to be more than a clip.
                yield _window([each for each in recent if each.tick <= TICKS], size)
                covered, due = TICKS, TICKS + HOP
                continue
            yield _window(_latest(recent), size)
            covered, due = now.tick, now.tick + HOP
    if recent[-1].tick > covered or not covered:
        yield _window(_latest(recent) if covered else recent, size)


def _latest(recent: deque[Progress]) -> deque[Progress]:
    while recent[-1].tick - recent[0].tick > TICKS:
        recent.popleft()
    return recent


def _window(frames: Sequence[Progress], size: tuple[int, int]) -> Window:
    first, last = frames[0], frames[-1]
    tracks = trajectories.joined([frame.ended for frame in frames])
    tracks = tracks._replace(starts=tracks.starts - np.int32(first.tick))
    # Shuffled, so that any number from the front are a fair sample.
    order = np.random.default_rng(0).permutation(np.flatnonzero(tracks.starts >= 0))
    ticks = np.interp(
        np.arange(first.frame, last.frame + 1),
        [frame.frame for frame in frames],
        [frame.tick - first.tick for frame in frames],
    )
    seconds = np.array([first.seconds, last.seconds])
    return Window(tracks.where(order[:MOST_TRAJECTORIES]), size, first.frame, ticks, seconds)
