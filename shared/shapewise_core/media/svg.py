"""SVG drawings in an image's coordinates. Text and attributes are escaped by the XML writer."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, tostring

_NAMESPACE = "http://www.w3.org/2000/svg"


def element(
    tag: str, *children: Element, title: str | None = None, **attributes: str | float
) -> Element:
    """``stroke_width`` stands for ``stroke-width``, ``class_`` for ``class``.

    A browser shows `title` when the pointer rests on the element.
    """
    node = Element(
        tag,
        {
            name.rstrip("_").replace("_", "-"): value if isinstance(value, str) else _number(value)
            for name, value in attributes.items()
        },
    )
    if title is not None:
        node.append(Element("title"))
        node[0].text = "".join(filter(str.isprintable, title))  # XML cannot hold control codes.
    node.extend(children)
    return node


def points(coordinates: Iterable[Iterable[float]]) -> str:
    """The ``points`` of a polyline or polygon."""
    return " ".join(",".join(map(_number, point)) for point in coordinates)


def encode_svg(size: tuple[int, int], *children: Element) -> bytes:
    """A drawing that lies exactly over an image of this width and height.

    Pixel (x, y) covers x to x + 1, so a point given as a pixel belongs at (x + 0.5, y + 0.5).
    """
    width, height = size
    root = element(
        "svg",
        *children,
        xmlns=_NAMESPACE,
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
    )
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")
