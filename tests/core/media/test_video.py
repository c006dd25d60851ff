import io

import av
import numpy as np
import pytest
from PIL import Image

from shapewise_core.errors import InvalidInputError, TooLargeError
from shapewise_core.media.video import encode_mp4, read_video
from shapewise_core.settings import settings
from support.clips import SIZE, encoded, scene, sound

FRAMES = scene((30, 0), seconds=1, rate=25)
FORMATS = [
    ("mp4", "libx264", {}),
    ("mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
    ("mov", "libx265", {}),
    ("avi", "mpeg4", {}),
    ("avi", "libx264", {}),
    ("webm", "libvpx", {}),
    ("gif", "gif", {}),
]


def difference(one, other):
    return np.abs(one.astype(int) - other).mean()


@pytest.fixture(params=FORMATS, ids=str)
def content(request):
    kind, codec, options = request.param
    return encoded(FRAMES, kind, codec, rate=25, **options)


def test_each_format_gives_its_frames_in_order_and_on_time(content):
    video = read_video(content)
    frames = list(video.frames(SIZE, "rgb24"))
    assert (video.size, video.frame_count) == (SIZE, 25)
    assert video.seconds == pytest.approx(1, abs=0.05)
    assert [frame.seconds for frame in frames] == pytest.approx(np.arange(25) / 25, abs=0.01)
    assert np.argmin([difference(frames[12].pixels, truth) for truth in FRAMES]) == 12


@pytest.mark.parametrize("share", [0.01, 0.3, 0.6])
def test_a_truncated_file_is_refused(content, share):
    with pytest.raises(InvalidInputError, match="truncated"):
        read_video(content[: int(len(content) * share)])


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_phones_rotation_is_applied(quarters):
    stored = [np.ascontiguousarray(np.rot90(frame, -quarters)) for frame in FRAMES]
    video = read_video(encoded(stored, "mov", turn=90 * quarters))
    assert video.size == SIZE
    assert difference(next(video.frames(SIZE, "rgb24")).pixels, FRAMES[0]) < 15


def test_pixels_that_are_not_square_are_stretched():
    assert read_video(encoded(FRAMES, aspect=1.5)).size == (240, 120)


@pytest.mark.parametrize(("rate", "kept"), [(10, 10), (25, 25), (30, 30), (60, 30), (120, 30)])
def test_only_fast_video_is_thinned(rate, kept):
    video = read_video(encoded([FRAMES[0]] * rate, rate=rate))
    assert len(list(video.frames((8, 6), "gray", most_per_second=30))) == kept


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF"])
def test_a_still_image_is_named(kind):
    Image.fromarray(FRAMES[0]).save(file := io.BytesIO(), kind)
    with pytest.raises(InvalidInputError, match="still image"):
        read_video(file.getvalue())


@pytest.mark.parametrize(("kind", "codec"), [("wav", "pcm_s16le"), ("mp4", "aac"), ("mp3", "mp3")])
def test_audio_alone_is_named(kind, codec):
    with pytest.raises(InvalidInputError, match="audio but no video"):
        read_video(sound(kind, codec))


def test_a_playlist_cannot_reach_a_file(tmp_path, monkeypatch):
    (tmp_path / "clip.mp4").write_bytes(encoded(FRAMES))
    monkeypatch.chdir(tmp_path)
    for text in (
        "ffconcat version 1.0\nfile clip.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nclip.mp4\n#EXT-X-ENDLIST\n",
        "",
    ):
        with pytest.raises(InvalidInputError, match="not a video"):
            read_video(text.encode())


@pytest.mark.parametrize("limit", ["max_video_frames", "max_video_pixels", "max_video_seconds"])
def test_limits_are_named(monkeypatch, limit):
    monkeypatch.setattr(settings(), limit, 10)
    with pytest.raises(TooLargeError, match=limit.upper()):
        read_video(encoded(FRAMES, rate=2))


def test_what_is_written_is_h264_with_the_times_given():
    content = encode_mp4(zip([0, 0.1, 0.5], FRAMES, strict=False), SIZE)
    with av.open(io.BytesIO(content)) as container:
        stream = container.streams.video[0]
        assert (stream.codec.name, stream.pix_fmt) == ("h264", "yuv420p")
        assert [frame.time for frame in container.decode(stream)] == [0, 0.1, 0.5]
