"""The one XML reader. It expands no entities and follows no references."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from shapewise_core.errors import InvalidInputError


def read_xml(content: bytes) -> Element:
    """The root element, in whatever encoding the file declares."""
    try:
        return ElementTree.fromstring(content.lstrip())
    except DefusedXmlException as error:
        raise InvalidInputError("the XML declares entities, which are not read") from error
    except (ParseError, LookupError, ValueError) as error:
        raise InvalidInputError(
            f"the XML is truncated or damaged ({error}), or is not in the encoding that it "
            "declares, by default UTF-8"
        ) from error
