"""The one reader of video, a frame at a time and as a player would show it; and one writer."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from shapewise_core.arrays import Bytes
from shapewise_core.compute import parallel
from shapewise_core.errors import InvalidInputError
from shapewise_core.settings import check_limit

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".webm", ".mkv", ".gif"}

# No playlists, which would have FFmpeg open other files. Stills and sound are opened to be named.
_FORMATS = "mov,avi,matroska,gif,png_pipe,jpeg_pipe,webp_pipe,bmp_pipe,tiff_pipe,wav,mp3,ogg,flac"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
_SLACK_SECONDS = 0.15  # By which a whole file may fall short of the length in its header.
_USUAL_RATE = 25
_TRUNCATED = "the video is truncated or damaged"


class Frame(NamedTuple):
    """One upright picture."""

    number: int
    seconds: float
    """Since the first frame."""
    pixels: Bytes


@dataclass(frozen=True)
class Video:
    """A file that `read_video` has found whole."""

    content: bytes = field(repr=False)
    size: tuple[int, int]
    """Width and height as shown: upright, and with square pixels."""
    frame_count: int
    seconds: float
    quarter_turns: int

    def frames(
        self,
        size: tuple[int, int],
        colours: Literal["gray", "rgb24"],
        *,
        most_per_second: float = np.inf,
    ) -> Iterator[Frame]:
        """The frames at `size`. Video that is faster than wanted loses some of them."""
        width, height = size[::-1] if self.quarter_turns % 2 else size
        scaler, origin, seconds, due = VideoReformatter(), None, 0.0, 0.0
        with _opened(self.content) as container:
            stream = _video_stream(container)
            stream.thread_type, stream.thread_count = "AUTO", parallel.threads()
            pace = self.seconds / self.frame_count
            timed = container.format.name != "avi"  # Its stamps follow the order of decoding.
            for number, frame in enumerate(container.decode(stream)):
                if origin is None:
                    origin = frame.time or 0.0
                elif timed and frame.time is not None and frame.time - origin > seconds:
                    seconds = frame.time - origin
                else:
                    seconds += pace
                if seconds >= due - pace / 2:
                    due = max(due, seconds - pace / 2) + 1 / most_per_second
                    scaled = scaler.reformat(
                        frame, width, height, colours, interpolation="AREA", threads=1
                    )
                    pixels = np.rot90(scaled.to_ndarray(), self.quarter_turns)
                    yield Frame(number, seconds, np.ascontiguousarray(pixels, np.uint8))


def read_video(content: bytes) -> Video:
    """Check a file from end to end, decoding only its first frame."""
    with _opened(content) as container:
        stream = _video_stream(container)
        check_limit("max_video_pixels", stream.width * stream.height, "a frame has {} pixels")
        if container.format.name != "avi":  # Whose header counts ticks, with a frame or without.
            check_limit("max_video_frames", stream.frames, "the video has {} frames")
        count, seconds = _survey(container, stream)
        if container.format.name == "gif" and not content.rstrip(b"\0\r\n").endswith(b";"):
            raise InvalidInputError(f"{_TRUNCATED}: the GIF has no end")
    if count < 2:
        raise InvalidInputError("the file is a still image, not a video")
    with _opened(content) as container:
        stream = _video_stream(container)
        if (first := next(container.decode(stream), None)) is None:
            raise InvalidInputError(f"{_TRUNCATED}: no frame can be decoded")
        size = max(1, round(first.width * (stream.sample_aspect_ratio or 1))), first.height
        turns = round(first.rotation / 90) % 4
    return Video(content, size[::-1] if turns % 2 else size, count, seconds, turns)


def _survey(container: InputContainer, video: av.VideoStream) -> tuple[int, float]:
    """The frames and seconds that are really there, held against what the header says."""
    count, first, last, end_of_any = 0, np.inf, -np.inf, 0.0
    for packet in container.demux():
        if packet.is_corrupt:
            raise InvalidInputError(f"{_TRUNCATED} after {count} frames")
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None or packet.time_base is None or packet.is_discard:
            continue
        start, stop = (float(t * packet.time_base) for t in (stamp, stamp + (packet.duration or 0)))
        end_of_any = max(end_of_any, stop)
        if packet.stream_index == video.index:
            count, first, last = count + 1, min(first, start), max(last, start)
            check_limit("max_video_frames", count, "the video has at least {} frames")
    declared = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # FFmpeg shortens a cut AVI's duration, but not this.
        declared = float(video.frames * (video.time_base or 0))
    pace = (last - first) / (count - 1) if last > first else 1 / _USUAL_RATE
    if end_of_any + pace + _SLACK_SECONDS < declared or not count:
        raise InvalidInputError(f"{_TRUNCATED}: it ends at {end_of_any:.1f} s of {declared:.1f}")
    check_limit("max_video_seconds", int(count * pace), "the video lasts {} seconds")
    return count, count * pace


def _video_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:  # An album's cover.
            if stream.codec_context is None:
                raise InvalidInputError("the video's codec is unknown; export it as H.264")
            return stream
    if container.streams.audio:
        raise InvalidInputError("the file has audio but no video")
    raise InvalidInputError(f"{_TRUNCATED}: it has no video track")


@contextmanager
def _opened(content: bytes) -> Iterator[InputContainer]:
    try:
        container = av.open(
            io.BytesIO(content), "r", container_options=_OPTIONS, metadata_errors="ignore"
        )
    except (av.FFmpegError, ValueError) as error:
        raise InvalidInputError(
            "the file is truncated, or is not a video in MP4, MOV, AVI, WebM or GIF format"
        ) from error
    try:
        with container:
            yield container
    except av.FFmpegError as error:
        raise InvalidInputError(f"{_TRUNCATED} ({error.strerror})") from error


def encode_mp4(frames: Iterable[tuple[float, Bytes]], size: tuple[int, int]) -> bytes:
    """H.264 that browsers play, from (seconds, RGB pixels) at a `size` with even sides."""
    milliseconds, stamp = Fraction(1, 1000), -1
    with av.open(file := io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream("libx264", 30, {"preset": "superfast", "crf": "23"})
        stream.width, stream.height = size
        stream.pix_fmt, stream.thread_count = "yuv420p", parallel.threads()
        stream.codec_context.time_base = milliseconds
        for seconds, pixels in frames:
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = stamp = max(stamp + 1, round(seconds * 1000))
            frame.time_base = milliseconds
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()
