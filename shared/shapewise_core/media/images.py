"""The one image reader: any common format in, upright arrays out. And the PNG writer."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from shapewise_core.arrays import Bytes, Floats, Ints
from shapewise_core.errors import InvalidInputError, ShapewiseError
from shapewise_core.settings import check_limit, settings

# Named one by one, because some of Pillow's other readers start outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "AVIF", "HEIF")
IMAGE_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jfif .jp2 .jpe .jpeg .jpg .mpo .pbm .pgm .png .pnm .ppm "  # noqa: SIM905
    ".tif .tiff .webp".split()
)

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ON_ITS_SIDE = (5, 6, 7, 8)
_PNG_METADATA = (b"eXIf", b"exif\0", b"adobe.xmp")
_SENSOR_BITS = 12

pillow_heif.register_heif_opener(
    thumbnails=False, depth_images=False, aux_images=False, decode_threads=settings().threads
)
Image.MAX_IMAGE_PIXELS = None  # SHAPEWISE_MAX_PIXELS takes its place.


@dataclass(frozen=True)
class Photo:
    """An upright sRGB picture, perhaps reduced to a working size."""

    pixels: Bytes
    """(height, width, 3)."""
    size: tuple[int, int]
    """Width and height of the upright input at its full size."""
    content: bytes = field(default=b"", repr=False)
    """The file."""

    @property
    def reduced(self) -> bool:
        return self.pixels.shape[1::-1] != self.size

    def full_size(self) -> Bytes:
        """The pixels at the input's size. A reduced picture is decoded again."""
        return read_image(self.content).pixels if self.reduced else self.pixels


def read_image(content: bytes, *, max_side: int | None = None) -> Photo:
    """Decode a picture as a viewer would show it, with transparency over white.

    With `max_side`, a larger picture is reduced until its longer side has that length. A JPEG is
    then never held at full size.
    """
    with _opened(content) as image:
        width, height = image.size
        scale = 1.0 if max_side is None else min(1.0, max_side / max(width, height))
        reduced = max(1, round(width * scale)), max(1, round(height * scale))
        draft = image.draft(None, reduced) if image.format in ("JPEG", "MPO") else None
        image.load()
        orientation, profile = _orientation(image), image.info.get("icc_profile")
        image = _opaque(_eight_bit(image))
        if scale < 1:
            extent = draft[1] if draft else None
            image = image.resize(reduced, Image.Resampling.HAMMING, extent, reducing_gap=2.0)
        pixels = np.asarray(_turned(_srgb(image, profile), orientation))
    size = (height, width) if orientation in _ON_ITS_SIDE else (width, height)
    return Photo(np.require(pixels, requirements=["C", "W"]), size, content)


@contextmanager
def upright(content: bytes) -> Iterator[Image.Image]:
    """A picture with its values as they are stored, turned by its EXIF orientation."""
    with _opened(content) as image:
        image.load()
        yield _turned(image, _orientation(image))


def read_map(content: bytes) -> Floats:
    """Decode a grey picture of any bit depth to (height, width) values, white being 1."""
    with upright(content) as image:
        if image.mode == "F":
            return np.array(image, np.float32)
        if image.mode.startswith("I"):
            return np.asarray(image, np.float32) / np.float32(65535)
        return np.asarray(_on_contrasting_paper(image).convert("L"), np.float32) / np.float32(255)


def read_labels(content: bytes) -> Ints:
    """Decode the (height, width) values as stored: grey levels, palette indices or 0xRRGGBB."""
    with upright(content) as image:
        if len(image.getbands()) == 1:
            return np.asarray(image).astype(np.int32)
        colours = np.asarray(_on_contrasting_paper(image).convert("RGB")).astype(np.int32)
        return colours[..., 0] << 16 | colours[..., 1] << 8 | colours[..., 2]


def check_pixels(pixels: Bytes) -> None:
    """Refuse what is not an RGB image, since kernels do not check bounds."""
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise InvalidInputError(
            f"pixels must be uint8 of shape (height, width, 3), not {pixels.dtype} {pixels.shape}"
        )


def image_size(content: bytes) -> tuple[int, int]:
    """The upright width and height, from the header where the format allows."""
    with _opened(content) as image:
        if image.format == "PNG" and not any(mark in content for mark in _PNG_METADATA):
            return image.size  # Pillow would decode it all, to look for metadata at its end.
        if image.format != "TIFF" and _orientation(image) in _ON_ITS_SIDE:  # TIFF turns itself.
            return image.height, image.width
        return image.size


def exif_orientation(content: bytes) -> int:
    """1 to 8: how the stored pixels had to be turned, for labels drawn by a tool that did not."""
    with _opened(content) as image:
        return _orientation(image)


def encode_png(pixels: Bytes) -> bytes:
    """Encode (height, width) grey or (height, width, 3) RGB pixels, favouring speed over size."""
    if pixels.ndim == 3:
        return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()
    return cv2.imencode(".png", pixels)[1].tobytes()


@contextmanager
def _opened(content: bytes) -> Iterator[Image.Image]:
    if not content:
        raise InvalidInputError("the file is empty")
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            width, height = image.size
            check_limit("max_pixels", width * height, f"{width}x{height} is {{}} pixels")
            yield image
    except (ShapewiseError, MemoryError):
        raise
    except UnidentifiedImageError as error:
        raise InvalidInputError(
            "the file is not an image, or its header is truncated or damaged; "
            f"the formats read are {', '.join(_FORMATS)}"
        ) from error
    except Exception as error:  # Each decoder has errors of its own.
        raise InvalidInputError(f"the image is truncated or damaged ({error})") from error


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation still to apply. Viewers ignore damaged metadata, and so does this."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError):
        return 1


def _turned(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else image


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep grey to 8 bits, where Pillow would clip it."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    values = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
    black, white = min(0.0, float(values.min())), float(values.max())
    if image.mode == "F" and white <= 1:
        white = 1
    elif white < 1 << _SENSOR_BITS:  # 8 to 12 bits of data in a wider file would be all but black.
        white = (1 << max(8, int(white).bit_length())) - 1
    else:
        white = max(white, 65535)
    values -= black
    return Image.fromarray(cv2.convertScaleAbs(values, alpha=255 / (white - black)))


def _on_contrasting_paper(drawing: Image.Image) -> Image.Image:
    """A label or a map may be white lines on nothing, which white paper would erase."""
    if not drawing.has_transparency_data:
        return _opaque(drawing)
    tones, opacity = np.asarray(drawing.convert("RGBA").convert("LA")).reshape(-1, 2).T
    is_light = opacity.any() and tones[opacity > 0].mean() > 127
    return _opaque(drawing, "black" if is_light else "white")


def _opaque(image: Image.Image, colour: str = "white") -> Image.Image:
    """The picture over paper, in a mode that can be resampled."""
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        paper = Image.new("RGB", image.size, colour)
        paper.paste(layer, mask=layer)
        return paper
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and (transform := _to_srgb(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that changes nothing, or that viewers too would ignore as unusable."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
