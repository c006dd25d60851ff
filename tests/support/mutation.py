"""Sound inputs, changed in the ways that their structure allows. `draw` is Hypothesis's."""

import io
import json
import re
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np
from hypothesis import strategies as st
from PIL import Image
from scipy.io import loadmat, savemat

NUMBERS = [0, 1, -1, 2, 3, 7, 64, 255, 256, 4096, 10**6, 2**31 - 1, 2**31, -(2**31), 2**63]
NUMBERS += [0.5, -0.5, 1e-9, 1e-40, 5e-324, 999999.0, 1e20, 3e38, 1e308, -1e308]
NUMBERS += [float("nan"), float("inf"), -float("inf")]
WORDS = ["", " ", "a", "é", "e\u0301", "İ", "٣", "²", "\0", "\n", "{}", "<b>&", "../x", "a" * 300]
VALUES = [*NUMBERS, 10**400, *WORDS, "\ud800", "1", None, True, [], {}, [[]], [None], [1, 2]]
DTYPES = ["?", "u1", "i1", "u2", "i4", "u8", "i8", "f2", "f4", "f8", ">f4", ">i4", "c8", "U3", "S3"]
MODES = ["1", "L", "LA", "P", "PA", "RGB", "RGBA", "CMYK", "I", "I;16", "F"]

_TOKEN = re.compile(r"(-?\d+(?:\.\d+)?|\w+|\s|.)", re.DOTALL)


def one(draw, choices):
    return choices[draw(st.integers(0, len(choices) - 1))]


def value(draw, document):
    """Anything that JSON holds, with one node replaced, removed or doubled."""
    if isinstance(document, dict | list) and document and draw(st.integers(0, 7)):
        copy = document.copy()
        key = one(draw, list(copy) if isinstance(copy, dict) else range(len(copy)))
        match one(draw, ["change"] * 8 + ["remove", "double"]):
            case "change":
                copy[key] = value(draw, copy[key])
            case "remove":
                del copy[key]
            case "double" if isinstance(copy, list):
                copy.append(copy[key])
            case "double":
                copy[one(draw, WORDS)] = copy[key]
        return copy
    return one(
        draw, NUMBERS if isinstance(document, int | float) and draw(st.booleans()) else VALUES
    )


def array(draw, values):
    """With another shape, type or scale, or with an odd number in one place or in all."""
    how = one(draw, ["one", "one", "line", "all", "scale", "scale", "shuffle", "type", "shape"])
    if how == "shape" or not values.size or not values.ndim or values.dtype.kind not in "buif":
        values = np.atleast_1d(values)
        shapes = [values[:0], values[:1], values[1:], values[..., :0], values[..., 1:], values.T]
        return one(draw, [*shapes, values[None], values.ravel(), np.concatenate([values, values])])
    if how == "type":
        with np.errstate(all="ignore"):
            return values.astype(one(draw, DTYPES))
    if how == "shuffle":
        return np.random.default_rng(0).permuted(values)
    changed, number = values.astype(float, order="C"), one(draw, NUMBERS)
    with np.errstate(all="ignore"):
        if how == "scale":
            changed *= one(draw, [0, -1, 1e-30, 1e-6, 30, 1e3, 1e5, 1e15, 1e35])
        elif how == "line":
            changed[..., draw(st.integers(0, changed.shape[-1] - 1))] = number
        else:
            place = draw(st.integers(0, changed.size - 1))
            changed.flat[place if how == "one" else slice(None)] = number
        wide = np.int64 if values.dtype.kind in "iu" else np.float64
        return changed.astype(one(draw, [values.dtype, wide]))


def model(draw, file):
    """A model file with another configuration, or with arrays changed or missing."""
    arrays = dict(file.arrays)
    name = one(draw, sorted(arrays))
    match one(draw, ["array"] * 6 + ["config"] * 2 + ["axis", "remove", "strengthen"]):
        case "config":
            return replace(
                file,
                config=changed
                if isinstance(changed := value(draw, dict(file.config)), dict)
                else {},
            )
        case "array":
            arrays[name] = array(draw, arrays[name])
        case "remove":
            del arrays[name]
        case "strengthen":  # No one weight is huge, but their product is.
            gain = one(draw, [30, 1e3, 1e5])
            for key, each in arrays.items():
                if each.dtype.kind == "f" and each.size and each.ndim == arrays[name].ndim:
                    arrays[key] = (gain * each.astype(np.float32)).clip(-1e6, 1e6)
        case "axis" if arrays[name].ndim:  # Cut wherever it occurs, so that the shapes still agree.
            length, kept = one(draw, arrays[name].shape), one(draw, [0, 1, 2])
            for key, each in arrays.items():
                arrays[key] = each[tuple(slice(kept if n == length else n) for n in each.shape)]
    return replace(file, arrays=arrays)


def text(draw, content):
    """With one token or line replaced, removed or doubled."""
    by_lines = not draw(st.integers(0, 4))
    pieces = (content.splitlines(keepends=True) if by_lines else _TOKEN.findall(content)) or [""]
    numeric = [at for at, piece in enumerate(pieces) if piece[-1:].isdigit()]
    if numeric and draw(st.booleans()):
        pieces[one(draw, numeric)] = str(one(draw, NUMBERS))
    else:
        at = draw(st.integers(0, len(pieces) - 1))
        others = [one(draw, pieces), one(draw, pieces), one(draw, WORDS), "", 2 * pieces[at]]
        pieces[at] = one(draw, others)
    return "".join(pieces)


def xml(draw, content):
    """With one element emptied, removed, doubled or renamed, or one value changed."""
    root = ElementTree.fromstring(content)
    parent, node = one(draw, [(parent, node) for parent in root.iter() for node in parent])
    match one(draw, ["value"] * 5 + ["empty", "remove", "double", "rename"]):
        case "value" if node.attrib:
            name = one(draw, sorted(node.attrib))
            node.set(name, text(draw, node.attrib[name]))
        case "value":
            node.text = text(draw, node.text or "")
        case "empty":
            node.clear()
        case "remove":
            parent.remove(node)
        case "double":
            parent.append(node)
        case "rename":
            node.tag = one(draw, [each.tag for each in root.iter()])
    return ElementTree.tostring(root)


def picture(draw, content):
    """In another mode, format or size, or with other values."""
    image = Image.open(io.BytesIO(content))
    match one(draw, ["mode", "values", "size", "noise"]):
        case "mode":
            image = image.convert("RGB").convert(
                "L" if (mode := one(draw, MODES)) == "I;16" else mode
            )
            image = image.convert(mode)
        case "values":
            grey = np.array(image.convert("L"), np.float32)
            grey[grey == one(draw, np.unique(grey))] = one(draw, [0, 1, 255, 300, -1, 1e20, np.nan])
            image = Image.fromarray(grey)
            image = image.convert(one(draw, ["L", "I", "F"]))
        case "size":
            image = image.resize(
                [one(draw, [1, 2, 3, side, side, 2 * side]) for side in image.size]
            )
        case "noise":
            noise = np.random.default_rng(0).integers(
                0, one(draw, [1, 2, 5, 256]), image.size[::-1]
            )
            image = Image.fromarray(noise.astype(np.uint8))
    kinds = ["TIFF"] + ["PNG"] * 3 * (image.mode not in ("PA", "CMYK", "I", "F"))
    image.save(file := io.BytesIO(), one(draw, kinds + ["JPEG"] * (image.mode in ("L", "RGB"))))
    return file.getvalue()


def matlab(draw, content):
    """With one value changed, at any depth of its structs and cells."""

    def changed(node):
        if node.dtype.hasobject and node.size and draw(st.integers(0, 9)):
            cells = node[one(draw, node.dtype.names)] if node.dtype.names else node
            at = np.unravel_index(draw(st.integers(0, node.size - 1)), node.shape)
            cells[at] = changed(cells[at])
            return node
        return array(draw, node) if draw(st.integers(0, 5)) else np.array(one(draw, [[], 1, "a"]))

    variables = {n: v for n, v in loadmat(io.BytesIO(content)).items() if not n.startswith("__")}
    name = one(draw, sorted(variables))
    savemat(file := io.BytesIO(), variables | {name: changed(variables[name])})
    return file.getvalue()


def raw(draw, content):
    """Cut short, or with a few bytes overwritten."""
    at = draw(st.integers(0, len(content)))
    patch = one(draw, [None, b"\0", b"\xff" * 4, b"\x7f", b"9"])
    return content[:at] + (b"" if patch is None else patch + content[at + len(patch) :])


def file(draw, name, content):
    """A sound file of any of the kinds above, changed once or more."""
    if not draw(st.integers(0, 11)):
        return raw(draw, content)
    match PurePosixPath(name).suffix:
        case ".json":
            document = json.loads(content)
            for _ in range(draw(st.integers(1, 2))):
                document = value(draw, document)
            return json.dumps(document).encode()
        case ".xml":
            return xml(draw, content)
        case ".png":
            return picture(draw, content)
        case ".mat":
            return matlab(draw, content)
        case ".npy":
            np.save(saved := io.BytesIO(), array(draw, np.load(io.BytesIO(content))))
            return saved.getvalue()
        case ".npz":
            arrays = dict(np.load(io.BytesIO(content)))
            key = one(draw, sorted(arrays))
            arrays[one(draw, [key, key, key, "x"])] = array(draw, arrays.pop(key))
            np.savez(saved := io.BytesIO(), **arrays)
            return saved.getvalue()
        case ".mp4" | ".ply":
            return raw(draw, content)
    changed = content.decode()
    for _ in range(draw(st.integers(1, 3))):
        changed = text(draw, changed)
    return changed.encode()


def files(draw, dataset):
    """A data set with one file changed, and perhaps one removed or renamed."""
    dataset = dict(dataset)
    name = one(draw, [name for name in dataset for _ in range(1 + 3 * ("images/" not in name))])
    dataset[name] = file(draw, name, dataset[name])
    if not draw(st.integers(0, 3)):
        content = dataset.pop(name := one(draw, list(dataset)))
        if renamed := one(
            draw, ["", name.upper(), f"test/{name}", text(draw, name).replace("\0", "")]
        ):
            dataset[renamed] = content
    return dataset
