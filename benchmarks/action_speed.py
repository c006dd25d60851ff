"""Frames a second, decoding included, beside the flow that Wang's dense trajectories start from."""

import resource
import time
from itertools import pairwise

import cv2

from benchmarks import jhmdb
from benchmarks.workloads import long_clip
from shapewise_action.recognition import recognise
from shapewise_action.trajectories import working_size
from shapewise_core.compute import parallel
from shapewise_core.media.video import read_video


def decode(video):
    for _ in video.frames(working_size(video), "gray"):
        pass


def farneback(video):
    """Once, with the original's settings. Its improved version does this twice, at eight scales."""
    for before, after in pairwise(video.frames(working_size(video), "gray")):
        cv2.calcOpticalFlowFarneback(before.pixels, after.pixels, None, 0.707, 5, 10, 2, 7, 1.5, 0)


def rate(work, files):
    start, frames = time.perf_counter(), 0
    for content in files:
        work(video := read_video(content))
        frames += video.frame_count
    return frames / (time.perf_counter() - start)


def main():
    parallel.confine_libraries()
    clips = [content for name, content in jhmdb.files("test").items() if name.endswith(".mp4")][::6]
    rate(recognise, clips[:1])
    print(
        f"frames a second on {parallel.threads()} threads: recognition, decoding, Farneback's flow"
    )
    for name, make, others in (
        (f"{len(clips)} clips at 320x240", lambda: clips, (decode, farneback)),
        ("10 s at 320x240", lambda: [long_clip(clips, (320, 240), 300)], (decode,)),
        ("100 s at 320x240", lambda: [long_clip(clips, (320, 240), 3000)], (decode,)),
        ("5 s at 1920x1080", lambda: [long_clip(clips, (1920, 1080), 150)], (decode,)),
    ):
        files = make()
        rates = "".join(f"{rate(work, files):7.0f}" for work in (recognise, *others))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{name:22}{rates:21}   peak so far {peak:.0f} MB")


if __name__ == "__main__":
    main()
