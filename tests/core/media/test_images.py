import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from shapewise_core.errors import InvalidInputError, TooLargeError
from shapewise_core.media.images import encode_png, image_size, read_image, read_labels, read_map

LOSSY = {"JPEG": {"quality": 95}, "WEBP": {"quality": 95}, "AVIF": {"quality": 90}, "HEIF": {}}
FORMATS = ["PNG", "TIFF", *LOSSY]


def quadrants(height=64, width=96):
    colours = np.array([[[220, 30, 30], [30, 200, 30]], [[30, 30, 220], [200, 200, 40]]], np.uint8)
    return colours.repeat(height // 2, 0).repeat(width // 2, 1)


def saved(image, format, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file := io.BytesIO(), format, **LOSSY.get(format, {}), **options)
    return file.getvalue()


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(format, orientation):
    stored = Image.fromarray(quadrants())
    stored.getexif()[0x0112] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    content = saved(quadrants(), format, exif=stored.getexif().tobytes())

    assert difference(read_image(content).pixels, upright) < 8
    reduced = read_image(content, max_side=48)
    assert difference(reduced.pixels, upright[::2, ::2]) < 10
    assert reduced.size == image_size(content) == upright.shape[1::-1]


def test_damaged_exif_is_ignored():
    content = saved(quadrants(), "WEBP", exif=b"Exif\0\0not a TIFF header")
    assert read_image(content).size == (96, 64)


def test_reducing_a_jpeg_keeps_its_geometry():
    pixels = np.zeros((403, 1601, 3), np.uint8)
    pixels[:, 1500:] = 255
    row = read_image(saved(pixels, "JPEG"), max_side=160).pixels[20, :, 0] / 255
    assert row.sum() == pytest.approx(101 * 160 / 1601, abs=0.15)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled(format):
    grey = np.arange(200, dtype=np.uint16).reshape(10, 20)
    content = saved(grey * 257, format)
    assert (read_image(content).pixels == grey[..., None]).all()
    np.testing.assert_allclose(read_map(content), grey / 255, atol=1e-6)


@pytest.mark.parametrize(
    "stored", [np.array([[0, 819, 4095]], np.uint16), np.float32([[0, 0.2, 1]])]
)
def test_twelve_bit_and_float_data_keep_their_tones(stored):
    assert read_image(saved(stored, "TIFF")).pixels[0, :, 0].tolist() == [0, 51, 255]


def test_transparency_lies_over_white():
    rgba = np.array([[[0, 0, 0, 0], [0, 0, 0, 128], [10, 20, 30, 255]]], np.uint8)
    assert read_image(saved(rgba, "PNG")).pixels.tolist() == [[[255] * 3, [127] * 3, [10, 20, 30]]]


def test_labels_are_the_stored_values():
    indexed = Image.fromarray(np.uint8([[0, 3]]), "P")
    indexed.putpalette([9] * 12)
    assert read_labels(saved(indexed, "PNG")).tolist() == [[0, 3]]
    assert read_labels(saved(np.uint8([[[1, 2, 3]]]), "PNG")).tolist() == [[0x010203]]


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (7, 300), (30, 2, 3)])
def test_png_round_trip(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert (read_image(encode_png(pixels)).pixels == np.atleast_3d(pixels)).all()


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"%PDF-1.7 text", "not an image")])
def test_other_files_are_refused(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_image(content)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", [*FORMATS, "BMP", "GIF"])
def test_truncated_files_are_refused(format):
    content = saved(np.random.default_rng(0).integers(0, 256, (80, 80, 3), np.uint8), format)
    with pytest.raises(InvalidInputError, match="truncated"):
        read_image(content[: len(content) * 2 // 3])


def test_too_many_pixels_are_refused_from_the_header():
    content = bytearray(saved(quadrants(), "PNG"))
    content[16:24] = struct.pack(">II", 50_000, 50_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(TooLargeError, match=r"50000x50000.*SHAPEWISE_MAX_PIXELS"):
        read_image(bytes(content))


class TestSamples:
    @pytest.fixture
    def read(self, datasets):
        folder = datasets / "image_formats"
        return lambda name: read_image(next(folder.rglob(name)).read_bytes()).pixels

    def test_every_file_decodes_to_a_visible_picture(self, datasets):
        paths = [path for path in datasets.glob("image_formats/*/*") if path.suffix != ".txt"]
        assert len(paths) > 30
        for path in paths:
            pixels = read_image(path.read_bytes()).pixels
            assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3), path
            assert np.ptp(pixels) > 50, path

    @pytest.mark.parametrize(
        ("name", "reference", "tolerance"),
        [
            ("Landscape_1.jpg", "Landscape_2.jpg", 16),  # Saved with another gamma; mirrored is 50.
            *[(f"Landscape_{number}.jpg", "Landscape_2.jpg", 5) for number in range(3, 9)],
            *[(f"hopper.{kind}", "hopper.png", 8) for kind in ("avif", "bmp", "gif", "webp")],
            ("hopper_orientation_6.webp", "hopper.png", 8),
            ("tiff_16bit_RGB.tiff", "tiff_16bit_RGB_target.png", 1),
            ("16bit.MM.cropped.tif", "16bit.cropped.tif", 0),
            ("tiff_strip_cmyk_jpeg.tif", "pil_sample_cmyk.jpg", 3),
            ("pil123p.png", "pil123rgba.png", 6),
        ],
    )
    def test_one_picture_in_two_formats(self, read, name, reference, tolerance):
        assert difference(read(name), read(reference)) <= tolerance

    @pytest.mark.parametrize(
        ("name", "shape"), [("arrow.heic", (4032, 3024)), ("rot1mir0.avif", (427, 640))]
    )
    def test_containers_with_their_own_rotation(self, read, name, shape):
        assert read(name).shape[:2] == shape
