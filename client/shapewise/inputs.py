"""From what a caller has at hand (paths, bytes, open files, arrays) to what a request holds."""

import glob
import io
import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from shapewise_core.errors import InvalidInputError

Files = Mapping[str, Path]
"""Local files, under the names that they would have in a zip."""


def file_content(value: Any, *, numbers: bool = False) -> bytes:
    """The bytes of a path, an open file, an image (Pillow or array) or ``(vertices, faces)``.

    With `numbers`, an array or a list keeps its values, as an ``.npy`` file.
    """
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, str | os.PathLike):
        if (path := Path(value)).suffix.lower() != ".gltf":
            return path.read_bytes()
        from shapewise_core.media.archives import Archive
        from shapewise_core.media.gltf import self_contained

        files = Archive.from_paths(_with_companions(path))
        return self_contained(next(name for name in files if name.lower().endswith(".gltf")), files)
    if hasattr(value, "read"):
        return bytes(value.read())
    if numbers and not hasattr(value, "getbands"):  # Which a Pillow image has.
        return _encoded_numbers(value)
    if isinstance(value, tuple) or hasattr(value, "vertices"):
        return _encoded_mesh(value)
    return _encoded(value)


def _with_companions(path: Path) -> Files:
    """A file, and those beside it that a glTF may keep its geometry in."""
    companions = path.parent.glob("*.bin") if path.suffix.lower() == ".gltf" else ()
    return {file.name: file for file in (path, *companions)}


def _encoded_numbers(values: Any) -> bytes:
    import numpy as np

    try:
        np.save(file := io.BytesIO(), np.asarray(values), allow_pickle=False)
    except ValueError as error:
        raise InvalidInputError("it must be a file, or numbers in rows of equal length") from error
    return file.getvalue()


def _encoded_mesh(mesh: Any) -> bytes:
    from shapewise_core.media.npz import encode_npz

    arrays = mesh if isinstance(mesh, tuple) else (mesh.vertices, getattr(mesh, "faces", None))
    named = zip(("vertices", "faces"), arrays, strict=False)
    return encode_npz(**{name: array for name, array in named if array is not None})


def _encoded(picture: Any) -> bytes:
    """Losslessly. Floats run from 0 to 1, or to 255 if any is above 1; colour is RGB or RGBA."""
    import numpy as np
    from PIL import Image, ImageOps

    file = io.BytesIO()
    if isinstance(picture, Image.Image):
        ImageOps.exif_transpose(picture).save(file, "TIFF")  # TIFF holds every mode.
        return file.getvalue()
    pixels = np.asarray(picture)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    channels = pixels.shape[2:] if pixels.ndim > 1 else None
    if channels not in ((), (3,), (4,)) or not pixels.size or pixels.dtype.kind not in "buif":
        raise InvalidInputError(
            f"an image must be numbers of shape (H, W), (H, W, 3) or (H, W, 4), "
            f"not {pixels.dtype} of shape {pixels.shape}"
        )
    if pixels.dtype == np.uint16 and channels:
        pixels = pixels / 65535
    if pixels.dtype not in (np.uint8, np.uint16):
        darkest, brightest = float(pixels.min()), float(pixels.max())
        if not -0.1 <= darkest <= brightest <= 256:
            raise InvalidInputError(
                f"the image's values run from {darkest:g} to {brightest:g}; "
                "scale them to 0..1 or 0..255, or pass uint16"
            )
        unit = pixels.dtype.kind in "bf" and brightest <= 1.1  # Resampling may overshoot a little.
        pixels = np.rint(np.clip(pixels * (255.0 if unit else 1.0), 0, 255)).astype(np.uint8)
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def gather(sources: Iterable[str | os.PathLike[str]]) -> Files:
    """The files that paths, folders and glob patterns cover, named from their common folder."""
    from shapewise_core.media.archives import files_below

    paths: list[Path] = []
    roots = []
    for source in map(str, sources):
        matches = [source] if Path(source).exists() else glob.glob(source, recursive=True)  # noqa: PTH207
        if not matches:
            raise InvalidInputError(f"{source}: no such file or folder")
        for path in (Path(os.path.abspath(match)) for match in matches):  # noqa: PTH100
            roots.append(path if path.is_dir() else path.parent)
            paths += files_below(path).values() if path.is_dir() else [path]
    if not paths:
        raise InvalidInputError("there are no files to work on")
    root = os.path.commonpath(roots)
    return {path.relative_to(root).as_posix(): path for path in paths}


def zip_or_files(value: Any, *, lone_file: bool) -> Any:
    """A zip (as a path, bytes or an open file) as it is; anything else as `Files`."""
    from shapewise_core.media.archives import is_zip

    if isinstance(value, str | os.PathLike):
        if not (path := Path(value)).is_file():
            return gather([path])
        return _with_companions(path) if lone_file and not is_zip(path, path.name) else path
    return gather(value) if isinstance(value, list | tuple) else value


@contextmanager
def opened_zip(source: Any) -> Iterator[IO[bytes]]:
    """What `zip_or_files` gave, as an open zip. Loose files are packed in a temporary one."""
    if isinstance(source, Mapping):
        with tempfile.TemporaryFile() as file:
            with zipfile.ZipFile(file, "w") as archive:
                for name, path in sorted(source.items()):
                    # No dates, so that the same files make the same request.
                    archive.writestr(zipfile.ZipInfo(name), path.read_bytes())
            file.seek(0)
            yield file
    elif isinstance(source, Path):
        with source.open("rb") as file:
            yield file
    else:
        yield source if hasattr(source, "read") else io.BytesIO(source)


def check_kept(sources: Iterable[Any], outputs: Iterable[Path]) -> None:
    """Refuse to write an output over an input."""
    read = {source.resolve() for source in sources if isinstance(source, Path)}
    for output in outputs:
        if output.resolve() in read:
            raise InvalidInputError(f"{output} is one of the inputs; write the output elsewhere")
