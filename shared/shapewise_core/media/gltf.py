"""glTF: a ``.gltf`` file joined with its ``.bin`` files, and a writer of textured models."""

import base64
import io
import json
import posixpath
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import unquote

from shapewise_core.settings import check_limit

if TYPE_CHECKING:  # The client joins files without loading NumPy.
    from shapewise_core.arrays import Bytes, Doubles


def self_contained(name: str, files: Mapping[str, bytes]) -> bytes:
    """The content of `name`. A glTF has the buffers that are among `files` written into it.

    Any fault is left for the reader to name.
    """
    content = files[name]
    if not name.lower().endswith(".gltf"):
        return content
    with suppress(json.JSONDecodeError, UnicodeError, AttributeError, TypeError, RecursionError):
        document, size = json.loads(content), 0
        for buffer in document.get("buffers", ()):
            relative = unicodedata.normalize("NFC", unquote(buffer.get("uri", "")))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
            if path.lower().endswith(".bin") and path in files:
                size += len(data := files[path])
                check_limit("max_file_bytes", size, "the glTF's buffers have {} bytes")
                buffer["uri"] = (
                    "data:application/octet-stream;base64," + base64.b64encode(data).decode()
                )
        return json.dumps(document).encode()
    return content


def encode_textured_quads(parts: "Mapping[str, Doubles]", texture: "Bytes") -> bytes:
    """A binary glTF with a named mesh for each part, all sharing one (H, W, 3) `texture`.

    A part is (N, 4, 5): x, y, z, u and v of each quadrilateral's corners, anticlockwise from the
    front. y points up, and (u, v) runs from (0, 0) at the texture's top left to (1, 1).
    """
    import numpy as np
    import trimesh
    from PIL import Image

    Image.fromarray(texture).save(jpeg := io.BytesIO(), "JPEG", quality=90)
    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=Image.open(jpeg), metallicFactor=0.0, roughnessFactor=0.9
    )
    scene = trimesh.Scene()
    for name, quads in parts.items():
        corners = quads.reshape(-1, 5)
        faces = np.arange(len(corners)).reshape(-1, 4)[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
        places = np.c_[corners[:, 3], 1 - corners[:, 4]]  # trimesh counts v from the bottom.
        visual = trimesh.visual.TextureVisuals(places, material)
        mesh = trimesh.Trimesh(corners[:, :3], faces, visual=visual, process=False)
        scene.add_geometry(mesh, node_name=name, geom_name=name)
    return bytes(trimesh.exchange.gltf.export_glb(scene))
