"""Each limit, just past its value, in a process that lacks the memory to take such input."""

import io
import json
import os
import pickle
import re
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pytest

from shapewise_core.media.images import encode_png
from shapewise_core.settings import Settings
from support import annotated, capped, stored
from support.server import zipped
from support.stored import sample

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

MODELS = [f"same@{version}" for version in range(1, 34)]
LOWERED = {"max_archive_files": 6000, "max_video_frames": 2000, "max_lp_segments": 50}
"""Input past their defaults takes seconds to make."""
LIMITS = {name: field.default for name, field in Settings.model_fields.items()} | LOWERED


def claiming(files, size):
    """A zip whose directory gives every file this size, which must fit 32 bits."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in files:
            archive.writestr(name, b"")
            archive.getinfo(name).file_size = size
    return content.getvalue()


def png_header(width, height):
    png = encode_png(np.zeros((1, 1, 3), np.uint8))
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def gif(frames, *, side=1, hundredths=4):
    frame = struct.pack("<4sH2x c4x2Hx", b"!\xf9\x04\0", hundredths, b",", 1, 1) + b"\2\2D\1\0"
    return struct.pack("<6s2HB8x", b"GIF89a", side, side, 0x80) + frames * frame + b";"


def past_settings():
    """By setting and kind of input: the operation and its options."""
    disc, facade = sample("disc.png"), sample("facade.png")
    file, vertices = LIMITS["max_file_bytes"] + 1, LIMITS["max_vertices"] + 1
    huge = png_header(14_492, 14_491)
    packer = zlib.compressobj(1)
    zeros = b"".join(packer.compress(bytes(1 << 20)) for _ in range(257)) + packer.flush()
    mat = annotated.mat() + struct.pack("<II", 15, len(zeros)) + zeros
    ply = f"ply\nformat binary_little_endian 1.0\nelement vertex {vertices}\nend_header\n"
    blank = encode_png(np.zeros((2200, 4096), np.uint8))
    noise = np.random.default_rng(0).integers(0, 256, (96, 96), np.uint8)

    def imported(content):
        return "models import", {"service": "detection", "name": "no", "file": content}

    def labelled(service, label):
        files = {"images/a.png": disc, "masks/a.png": label}
        return f"{service} evaluate", {"dataset": zipped(files)}

    def described(content):
        return "mesh-retrieval describe", {"mesh": content}

    def recognised(content):
        return "action recognize", {"video": content}

    def clips(count):
        return "action evaluate", {"dataset": claiming([f"a/{n}.mp4" for n in range(count)], 0)}

    return {
        "max_file_bytes model": imported(claiming(["model.json"], file)),
        "max_file_bytes mat": imported(mat),
        "max_file_bytes npz": (
            "descriptor describe",
            {"image": disc, "points": claiming(["points.npy"], file)},
        ),
        "max_file_bytes mesh": described(claiming(["a.obj"], file)),
        "max_file_bytes in a zip": (
            "boundary evaluate",
            {"dataset": claiming(["images/a.png", "labels/a.png"], file)},
        ),
        "max_unpacked_bytes": (
            "boundary evaluate",
            {"dataset": claiming(map(str, range(128)), LIMITS["max_unpacked_bytes"] // 128 + 1)},
        ),
        "max_archive_files": clips(LIMITS["max_archive_files"] + 1),
        "max_clips": clips(LIMITS["max_clips"] + 1),
        "max_pixels image": ("boundary detect", {"image": huge}),
        "max_pixels edges": ("boundary contours", {"edges": huge}),
        "max_pixels mask": ("descriptor describe", {"image": disc, "mask": huge}),
        "max_pixels strokes": ("facade-parser parse", {"image": facade, "strokes": huge}),
        "max_pixels curves": labelled("symmetry", huge),
        "max_pixels objects": labelled("detection", huge),
        "max_pixels classes": labelled("facade-parser", huge),
        "max_lp_segments": ("boundary contours", {"edges": encode_png(noise), "method": "lp"}),
        "max_pyramid_bytes": (
            "detection detect",
            {"image": blank, "max_side": 4096, "levels": 20, "enlarge": True},
        ),
        "max_video_pixels": recognised(gif(2, side=6325)),
        "max_video_frames": recognised(gif(LIMITS["max_video_frames"] + 1)),
        "max_video_seconds": recognised(gif(40, hundredths=54_003)),
        "max_vertices obj": described(b"v 0 0 0\n" * vertices),
        "max_vertices off": described(f"OFF\n{vertices} 0 0\n".encode()),
        "max_vertices ply": described(ply.encode()),
        "max_grammar_rules": (
            "facade-parser parse",
            {"image": facade, "grammar": "A -> wall\n" * (LIMITS["max_grammar_rules"] + 1)},
        ),
        "max_answer_bytes descriptors": (
            "descriptor describe",
            {"image": png_header(1449, 1448), "step": 1},
        ),
    }


def past_fixed_limits():
    """By the words that name the limit, as the services' pages state them."""
    disc, dots = sample("disc.png"), np.zeros((2000, 2000), np.uint8)
    dots[np.ix_(*[np.arange(2000) % 8 < 4] * 2)] = 255
    shapes = {"images/a.png": encode_png(dots), "masks/a.png": encode_png(dots)}
    mesh = {"name": "no", "meshes": zipped({"a.ply": sample("query.ply")})}
    return {
        "65,536 pixels": ("descriptor describe", {"image": encode_png(dots[:1].repeat(33, 1))}),
        "the limit is 32": ("detection detect", {"image": disc, "model": MODELS}),
        "the limit is 256": ("detection evaluate", {"dataset": zipped(shapes)}),
        "16,384": ("mesh-retrieval add", mesh | {"metadata": {"a": "a" * 16_384}}),
        "1,048,576": ("facade-parser parse", {"image": disc, "grammar": "# \n" * 349_526}),
    }


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (models := folder / "store/models/detection/same").mkdir(parents=True)
    for version in range(1, len(MODELS) + 1):
        (models / f"{version}.model").symlink_to(stored.model_path("detection", "dpm"))
    (folder / "calls").write_bytes(pickle.dumps(past_settings() | past_fixed_limits()))
    settings = LOWERED | {"data_dir": folder, "threads": 1}
    done = subprocess.run(
        [sys.executable, "-P", capped.__file__, folder / "calls"],
        env=os.environ | {f"SHAPEWISE_{n.upper()}": str(value) for n, value in settings.items()},
        capture_output=True,
        text=True,
    )
    (folder / "calls").unlink()
    assert done.returncode == 0, done.stdout + done.stderr
    return dict(json.loads(line).popitem() for line in done.stdout.splitlines())


def test_each_is_refused_by_name(endings):
    def is_named(name, status, message):
        if name.startswith("max_"):
            return status == 413 and f"SHAPEWISE_{name.split()[0].upper()}" in message
        return status in (413, 422) and name in message

    assert {name: end for name, end in endings.items() if not is_named(name, *end)} == {}


def test_every_limit_in_the_manual_is_tried(endings):
    manual = (Path(__file__).parents[1] / "docs/settings.md").read_text().partition("## Limits")[2]
    tried = {name.split()[0].upper() for name in endings if name.startswith("max_")}
    assert set(re.findall(r"`(MAX_\w+)`", manual)) == tried | {"MAX_UPLOAD_BYTES"}


@pytest.mark.parametrize(
    ("route", "setting"), [("models", "max_file_bytes"), ("evaluate", "max_upload_bytes")]
)
def test_a_request_that_announces_too_much_is_refused_before_it_is_sent(server, route, setting):
    headers = {"Content-Length": str(LIMITS[setting] + 3 * LIMITS["max_file_bytes"])}
    with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", f"/v1/boundary/{route}", headers=headers)
        response = connection.getresponse()
        assert (response.status, setting.upper() in response.read().decode()) == (413, True)


@pytest.mark.parametrize(
    ("route", "field", "text", "status", "cause"),
    [
        ("detection/align", "box", "1," * 10_001, 413, "10,000 values"),
        ("facade-parser/parse", "grammar", "a" * (4 << 20) + "a", 413, "4,194,304 bytes"),
        ("mesh-retrieval/collections/a/meshes/a", "metadata", f'{{"a": {10**400}}}', 422, "large"),
    ],
    ids=["list", "text", "number"],
)
def test_an_option_of_absurd_length_is_refused(server, route, field, text, status, cause):
    response = server.http.post(f"/v1/{route}", files={field: (None, text)})
    assert (response.status_code, cause in response.text) == (status, True)
