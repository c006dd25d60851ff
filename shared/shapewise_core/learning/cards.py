"""Filling in a model's card, which each stage of training adds to."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from shapewise_core.learning.model_file import ModelFile


def amended(
    file: ModelFile,
    *,
    options: Mapping[str, object] | None = None,
    notes: Iterable[str] = (),
    **fields: Any,
) -> ModelFile:
    """`file` with these `fields` on its card, and with `options` and `notes` besides its own."""
    fields["options"] = {name: str(value) for name, value in (options or {}).items()}
    fields["options"] |= file.card.options
    fields["notes"] = (*file.card.notes, *notes)
    return replace(file, card=file.card.model_copy(update=fields))
