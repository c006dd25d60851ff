"""A ``.gltf`` file with its ``.bin`` files, as one."""

import base64
import json
import posixpath
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import unquote

from shapewise_core.settings import check_limit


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
