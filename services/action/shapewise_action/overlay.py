"""The video again, with each part's trajectories and box, and the action's name."""

from bisect import bisect
from collections.abc import Iterator
from itertools import takewhile

import cv2
import numpy as np

from shapewise_action.recognition import DRAWN_SECONDS, Part, Recognition
from shapewise_action.trajectories import TICKS_PER_SECOND
from shapewise_core.arrays import Bytes, Doubles
from shapewise_core.compute import progress
from shapewise_core.media.video import Video, encode_mp4
from shapewise_core.vision.captions import INKS, caption

_LONGEST_SIDE = 640
_TRAIL_FRAMES = 5


def overlay(video: Video, found: Recognition) -> bytes:
    """An MP4 of the first `DRAWN_SECONDS`, without sound."""
    scale = _LONGEST_SIDE / max(video.size)
    width, height = (max(2, round(side * scale / 2) * 2) for side in video.size)
    middles = [parts[0].first_frame + len(parts[0].boxes) / 2 for parts in found.drawn]
    starts = [segment.start for segment in found.timeline]

    def pictures() -> Iterator[tuple[float, Bytes]]:
        frames = video.frames((width, height), "rgb24", most_per_second=TICKS_PER_SECOND)
        for number, seconds, pixels in takewhile(lambda f: f.seconds < DRAWN_SECONDS, frames):
            progress.check()
            picture = pixels.copy()
            if middles:
                nearest = found.drawn[int(np.abs(np.subtract(middles, number)).argmin())]
                for part, ink in zip(nearest, INKS, strict=False):
                    _draw(picture, part, number, np.divide((width, height), video.size), ink)
            _, _, action, score = found.timeline[bisect(starts, seconds) - 1]
            caption(picture, f"{action} {score:.0%}" if action else "no motion", (0, 0), INKS[0])
            yield seconds, picture

    return encode_mp4(pictures(), (width, height))


def _draw(picture: Bytes, part: Part, frame: int, zoom: Doubles, ink: tuple[int, ...]) -> None:
    now = frame - part.first_frame
    if not 0 <= now < len(part.boxes) or np.isnan(part.boxes[now, 0]):
        return
    recent = part.points[np.isfinite(part.points[:, now, 0]), max(0, now - _TRAIL_FRAMES) : now + 1]
    trails = [np.rint(each[np.isfinite(each[:, 0])]).astype(np.int32) for each in recent * zoom]
    cv2.polylines(picture, trails, False, ink, 1, cv2.LINE_AA)
    for trail in trails:
        cv2.circle(picture, trail[-1].tolist(), 2, ink, cv2.FILLED, cv2.LINE_AA)
    x0, y0, x1, y1 = np.rint(part.boxes[now] * np.tile(zoom, 2)).astype(int).tolist()
    cv2.rectangle(picture, (x0, y0), (x1, y1), ink, 1)
