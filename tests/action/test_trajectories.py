import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewise_action import groups, motion, trajectories
from shapewise_action.relations import relations
from shapewise_action.trajectories import LENGTH, Trajectories
from shapewise_action.windows import windows
from shapewise_core.media.video import read_video
from support.clips import SIDE, corner, encoded, scene


def tracked(frames, rate=30):
    [window] = windows(read_video(encoded(frames, rate=rate)))
    return window


@pytest.mark.parametrize(
    ("rate", "pan"), [(30, (0, 0)), (30, (-40, 20)), (10, (0, 0)), (60, (0, 0))]
)
def test_only_the_square_is_tracked_at_its_speed_over_the_ground(rate, pan):
    velocity = 45, -15
    tracks = tracked(scene(velocity, pan=pan, rate=rate), rate).tracks
    per_tick = np.subtract(velocity, pan) / 30 * 2  # The working size is twice the video's.
    assert np.median(tracks.moves, axis=(0, 1)) == pytest.approx(per_tick, abs=0.15)
    places = tracks.points[:, 0] / 2 - [corner(velocity, start / 30) for start in tracks.starts]
    assert ((places > -4) & (places < SIDE + 4)).all(axis=1).mean() > 0.9


@pytest.mark.parametrize("pan", [(0, 0), (40, 0), (-25, 30)])
def test_a_camera_that_moves_alone_is_no_motion(pan):
    noise = np.random.default_rng(0)
    frames = [np.clip(f + noise.normal(0, 3, f.shape), 0, 255) for f in scene(pan, pan=pan)]
    assert not tracked([frame.astype(np.uint8) for frame in frames]).moves


def test_mirrored_descriptors_are_those_of_the_mirrored_video():
    frames = scene((40, 25))
    plain, flipped = tracked(frames), tracked([frame[:, ::-1].copy() for frame in frames])

    def moving_kinds(tracks):
        return tracks.histograms[:, 1:].mean(axis=0).ravel()

    truth = moving_kinds(flipped.tracks)
    error = abs(moving_kinds(trajectories.mirrored(plain.tracks)) - truth).mean()
    assert error < abs(moving_kinds(plain.tracks) - truth).mean() / 4


def test_histograms_match_a_plain_sum():
    random = np.random.default_rng(0)
    frame = random.integers(0, 256, (16, 24), np.uint8)
    flow = random.normal(size=(16, 24, 2)).astype(np.float32)
    shift = np.array([[1, 0, 0.5], [0, 1, -1], [0, 0, 1]], np.float32)
    found = motion._integrals(frame, flow, shift, 1.0)[-1, -1].reshape(motion.KINDS, -1)

    own = flow[::2, ::2] - [0.5, -1]

    def gradient(plane):
        padded = np.pad(plane, ((1, 1), (0, 0)), "edge")
        return (plane[:, 2:] - plane[:, :-2]) + 1j * (padded[2:] - padded[:-2])[:, 1:-1]

    brightness = frame.reshape(8, 2, 12, 2).sum(axis=(1, 3), dtype=float)
    fields = gradient(brightness), own @ [1, 1j], gradient(own[..., 0]), gradient(own[..., 1])
    for histogram, field in zip(found, fields, strict=True):
        turns = np.angle(field).reshape(-1, 1) * 4 / np.pi - np.arange(8)
        votes = abs(field).ravel() @ np.maximum(1 - abs((turns + 4) % 8 - 4), 0)
        assert histogram.sum() == pytest.approx(votes.sum(), rel=1e-4)
        assert histogram == pytest.approx(votes, abs=0.01 * votes.mean())


def straight(starts, origins, velocities):
    ticks = (starts[:, None] + np.arange(LENGTH + 1))[..., None]
    points = (origins[:, None] + velocities[:, None] * ticks).astype(np.float32)
    return Trajectories(starts.astype(np.int32), points, np.diff(points, axis=1), *[None] * 3)


@given(st.integers(0, 1000))
def test_distances_follow_equation_4_11(seed):
    random = np.random.default_rng(seed)
    starts = random.integers(0, 14, 8).astype(np.int32)
    points = random.normal(0, 9, (8, LENGTH + 1, 2)).astype(np.float32)
    found = groups.distances(starts, points, 8)
    for a, b in np.ndindex(8, 8):
        shared = np.intersect1d(*(starts[each] + np.arange(LENGTH + 1) for each in (a, b)))
        apart = points[a, shared - starts[a]] - points[b, shared - starts[b]]
        expected = np.inf
        if len(shared) > 2:
            speeds = np.linalg.norm(np.diff(apart, axis=0), axis=1)
            expected = np.linalg.norm(apart, axis=1).max() * speeds.mean()
        assert found[a, b] == pytest.approx(expected, rel=1e-4)


def two_bodies(random, count=500):
    second = np.arange(count) % 2 == 1
    origins = random.normal(100, 8, (count, 2)) + np.outer(second, [0, 44])
    velocities = random.normal(0, 0.02, (count, 2)) + np.outer(second, [0.8, 0])
    return straight(random.integers(0, 30, count), origins, velocities), second


@given(st.integers(0, 1000))
def test_two_bodies_become_two_groups_that_outlive_their_tracks(seed):
    tracks, second = two_bodies(np.random.default_rng(seed))
    members = groups.group(tracks)
    assert members[0].all()
    assert {members[1].tobytes(), members[2].tobytes()} == {second.tobytes(), (~second).tobytes()}


def test_relations_hold_relative_motion_and_offset_and_follow_the_scale():
    tracks, second = two_bodies(np.random.default_rng(0))
    weights = np.array([~second, second], np.float32)
    found = relations(tracks, weights, either_way=False)
    moving, lying = found[1, 1, 0].reshape(2, 5, 5) ** 2
    assert np.unravel_index(moving.argmax(), (5, 5)) == (3, 2)  # A bin to the right.
    assert lying.sum(axis=0).argmax() == 4  # Two bins below.
    assert found[1, 0, 1].reshape(2, 5, 5) ** 2 == pytest.approx(
        np.array([moving, lying])[:, ::-1, ::-1], abs=1e-5
    )
    larger = tracks._replace(points=tracks.points * 1.7, moves=tracks.moves * 1.7)
    assert relations(larger, weights, either_way=False)[2] == pytest.approx(found[1], abs=5e-3)
