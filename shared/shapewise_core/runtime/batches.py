"""One operation on many files: each file's output, and the zip that holds them all."""

import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import IO

from shapewise_api.v1.jobs_pb2 import BatchOutcome, BatchResult, Problem
from shapewise_core.contract.media_types import JSON, SUFFIXES, to_json
from shapewise_core.contract.operations import AnyMessage, Operation
from shapewise_core.runtime.execution import execute
from shapewise_core.runtime.service import Surroundings

OUTCOMES = "outcomes.json"


def run_item(
    operation: Operation, template: AnyMessage, content: bytes, surroundings: Surroundings
) -> bytes:
    """The output for one file, in the type that the batch's request accepts."""
    assert operation.batched is not None
    request = operation.build({operation.batched.name: content})
    request.MergeFrom(template)
    operation.complete(request)
    answer = execute(operation, request, surroundings)
    media_type = _output_type(request)
    return to_json(answer.response) if media_type == JSON else answer.renderings[media_type]()


def pack(
    target: IO[bytes],
    template: AnyMessage,
    files: Sequence[str],
    outputs: Iterable[bytes | Problem],
) -> BatchResult:
    """Write each of `files`' outputs to a zip, one at a time, and then the list of outcomes."""
    result = BatchResult()
    names = output_names(files, SUFFIXES[_output_type(template)])
    with zipfile.ZipFile(target, "w") as archive:
        for file, name, output in zip(files, names, outputs, strict=True):
            if isinstance(output, Problem):
                result.outcomes.append(BatchOutcome(file=file, error=output))
                result.failed += 1
            else:
                archive.writestr(name, output)
                result.outcomes.append(BatchOutcome(file=file, output=name))
                result.succeeded += 1
        archive.writestr(OUTCOMES, to_json(result, indent=2))
    return result


def output_names(files: Sequence[str], suffix: str) -> list[str]:
    """``a/b.jpg`` gives ``a/b.png``; or ``a/b.jpg.png`` where two files would share a name."""
    short = [str(PurePosixPath(file).with_suffix(suffix)) for file in files]
    # Folded, because the zip may be unpacked where letter case does not count.
    uses = Counter(name.casefold() for name in (*short, OUTCOMES))
    taken = set(uses)
    names = []
    for file, name in zip(files, short, strict=True):
        if uses[name.casefold()] > 1:
            name = file + suffix
            while name.casefold() in taken:
                name = name.removesuffix(suffix) + "_" + suffix
            taken.add(name.casefold())
        names.append(name)
    return names


def _output_type(request: AnyMessage) -> str:
    return getattr(request, "accept", "") or JSON
