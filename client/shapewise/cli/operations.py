"""A command for each operation, built from its declaration."""

import argparse
import json
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

from shapewise import inputs
from shapewise.cli.servers import add_data_dir
from shapewise.client import Client, Method
from shapewise.results import Job, Result
from shapewise_core.contract import media_types
from shapewise_core.contract.fields import Field, Kind
from shapewise_core.contract.operations import BATCH_FIELD, Operation, group_doc, groups
from shapewise_core.errors import InvalidInputError


def add_commands(commands: Any) -> None:
    """Add ``shapewise GROUP OPERATION`` for all that REST offers."""
    for group, operations in groups().items():
        if not (routed := [operation for operation in operations if operation.http_path]):
            continue
        doc = group_doc(group)
        verbs = commands.add_parser(group, help=doc, description=doc).add_subparsers(
            metavar="OPERATION", required=True
        )
        for operation in routed:
            doc = _escaped(operation.doc)
            command = verbs.add_parser(operation.name, help=doc.partition(". ")[0], description=doc)
            command.set_defaults(run=partial(_run, operation))
            for field in operation.fields.values():
                _add_field(command, operation, field)
            _add_shared_options(command, operation)


def _add_field(command: argparse.ArgumentParser, operation: Operation, field: Field) -> None:
    doc = _escaped(field.doc + (f" Default: {field.default}." if field.default else ""))
    flag = "--" + field.name.replace("_", "-")
    if field.name == "accept":
        command.add_argument(flag, metavar="TYPE", help="json or a suffix; by default, that of -o.")
    elif field is operation.batched:
        doc += " Several files, a folder, a glob or a zip make a batch."
        command.add_argument(field.name, nargs="+" if field.required else "*", help=doc)
    elif field.required and (
        field.is_file or operation.in_path(field.name) or not operation.runs_as_job
    ):
        command.add_argument(field.name, nargs="+" if field.repeated else None, help=doc)
    elif field.kind is Kind.BOOLEAN:
        command.add_argument(flag, action=argparse.BooleanOptionalAction, help=doc)
    else:
        command.add_argument(
            flag,
            action="append" if field.repeated else "store",
            choices=field.choices or None,
            required=field.required,
            help=doc,
        )


def _add_shared_options(command: argparse.ArgumentParser, operation: Operation) -> None:
    shared = command.add_argument_group("where and how")
    shared.add_argument("-o", "--output", type=Path, help="a file; for a batch, a folder or a .zip")
    shared.add_argument("--server", metavar="URL", help="run there, and not in this process")
    shared.add_argument("--api-key", metavar="KEY", help="default: SHAPEWISE_API_KEY")
    shared.add_argument("--quiet", action="store_true", help="show no progress bar")
    if operation.runs_as_job:
        shared.add_argument(
            "--job", action="store_true", help="run as a job on the server, and wait"
        )
        shared.add_argument("--detach", action="store_true", help="start a job, print it and leave")
        shared.add_argument("--idempotency-key", metavar="KEY", default="", help="for a job")
    if operation.group != "jobs":
        add_data_dir(command)


def _run(operation: Operation, arguments: argparse.Namespace) -> None:
    detach = getattr(arguments, "detach", False)
    as_job = detach or getattr(arguments, "job", False)
    server = arguments.server or os.environ.get("SHAPEWISE_SERVER")
    local = not (server or as_job or operation.group == "jobs")
    values, output = _values(operation, arguments), arguments.output
    with Client(
        server, api_key=arguments.api_key, local=local, progress=not arguments.quiet
    ) as client:
        if operation.title == "jobs watch":
            return _print(media_types.to_plain(client.job(values["id"]).wait().status))
        if operation.title == "jobs result":
            return _collect(client.job(values["id"]), values.get("accept", ""), output)

        method, is_batch = Method(client, operation), BATCH_FIELD.name in values
        if is_batch and operation.renderings:
            values.setdefault("accept", operation.renderings[0])
        if detach:
            job = method.submit(idempotency_key=arguments.idempotency_key, **values)
            return _print(media_types.to_plain(job.status))
        if is_batch:
            return _run_batch(method, values, output)

        accept = _output_type(operation, values.pop("accept", ""), output)
        inputs.check_kept(values.values(), [output] if output else [])
        if as_job or (operation.queue and not local):
            job = method.submit(idempotency_key=arguments.idempotency_key, **values)
            if not arguments.quiet:
                print(f"job {job.id}; it goes on if you press Ctrl-C", file=sys.stderr)
            return _collect(job, accept, output)
        return _deliver(method(**values, accept=accept or None), output)


def _values(operation: Operation, arguments: argparse.Namespace) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, field in operation.fields.items():
        if (given := getattr(arguments, name)) in (None, []):
            continue
        if field is operation.batched:
            first = Path(given[0])
            if len(given) > 1 or not (first.is_file() or first.is_fifo()):
                values[BATCH_FIELD.name] = _without(inputs.gather(given), arguments.output)
            else:
                values[BATCH_FIELD.name if first.suffix.lower() == ".zip" else name] = first
        elif field.kind is Kind.BOOLEAN:
            values[name] = given
        else:
            values[name] = _read(field, given)
    return values


def _read(field: Field, given: Any) -> Any:
    if not field.repeated:
        return Path(given) if field.is_file else field.parse(given)
    if field.is_file:
        return list(map(Path, given))
    return [value for word in given for value in field.parse_several(word)]


def _without(files: inputs.Files, folder: Path | None) -> inputs.Files:
    """An output folder inside the input folder holds an earlier run's outputs, not inputs."""
    if folder is None:
        return files
    folder = Path(os.path.abspath(folder))  # noqa: PTH100
    return {name: path for name, path in files.items() if folder not in path.parents} or files


def _output_type(operation: Operation, accept: str, output: Path | None) -> str:
    if output and not output.absolute().parent.is_dir():
        raise InvalidInputError(f"{output.parent}: no such folder")
    accept = accept or (operation.fields["accept"].default if operation.renderings else "")
    if output and not accept:
        return media_types.of_file(output, operation.renderings)
    return media_types.named(accept, operation.renderings)


def _run_batch(method: Method, values: dict[str, Any], output: Path | None) -> None:
    if output is None:
        raise InvalidInputError("a batch needs -o: a folder, or a .zip")
    result = method.batch(values.pop(BATCH_FIELD.name), output, **values)
    for outcome in result.outcomes:
        if outcome.HasField("error"):
            print(f"{outcome.file}: {outcome.error.detail}", file=sys.stderr)
    _print({"succeeded": result.succeeded, "failed": result.failed})
    if result.failed:
        sys.exit(1)


def _collect(job: Job, accept: str, output: Path | None) -> None:
    if output and not accept:
        return job.save(output)
    result = job.result(accept)
    if result.media_type != media_types.JSON and not job.batch:
        result.message.MergeFrom(job.result().message)  # For the summary.
    return _deliver(result, output)


def _deliver(result: Result, output: Path | None) -> None:
    if output:
        result.save(output)
        _print(media_types.summary(result.message))
    elif result.media_type == media_types.JSON:
        _print(result.json())
    elif sys.stdout.isatty():
        raise InvalidInputError(f"the answer is {result.media_type}; name a file with -o")
    else:
        sys.stdout.buffer.write(result.content)


def _print(document: object) -> None:
    print(json.dumps(document, indent=2))


def _escaped(doc: str) -> str:
    return doc.replace("%", "%%")
