"""The one reader of text, and of JSON."""

import json
import re
import unicodedata
from typing import Any

from shapewise_core.errors import InvalidInputError

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_text(content: bytes) -> str:
    """UTF-8, or the UTF-16 of Notepad and PowerShell; with composed accents."""
    try:
        return unicodedata.normalize("NFC", content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        line = len(content[: error.start + 1].splitlines())
        raise InvalidInputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def read_json(content: bytes) -> Any:
    """The value in a JSON file."""
    text = read_text(content)
    try:
        value = json.loads(text)
        if _ESCAPED_SURROGATE.search(text):  # Half of a pair could not be put in any answer.
            json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"the JSON is truncated or damaged ({error})") from error
    return value
