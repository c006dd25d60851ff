"""Lint the contracts and write their stubs, or with ``--check`` fail if the stubs are stale."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.descriptor_pb2 import FileDescriptorSet

ROOT = Path(__file__).resolve().parent
PACKAGE = Path("shapewise_api/v1")
GENERATED = ("*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "comments.json")

# In a source location's path, the field numbers that lead to a definition and to its members.
CONTAINERS = {4: ("message_type", "field"), 6: ("service", "method")}
MEMBERS = 2


def comments(descriptors: FileDescriptorSet) -> dict[str, str]:
    """The comment on each message, field, service and method, which protoc's stubs leave out."""
    found = {}
    for file in descriptors.file:
        if not file.name.startswith(PACKAGE.as_posix()):
            continue
        for location in file.source_code_info.location:
            match list(location.path):
                case [kind, index, *rest] if kind in CONTAINERS and location.leading_comments:
                    definitions, members = CONTAINERS[kind]
                    definition = getattr(file, definitions)[index]
                    name = definition.name
                    if len(rest) == 2 and rest[0] == MEMBERS:
                        name += "." + getattr(definition, members)[rest[1]].name
                    elif rest:
                        continue
                    found[name] = " ".join(location.leading_comments.split())
    return found


def generate(folder: Path) -> None:
    """Write the stubs below `folder`."""
    image = folder / "image.binpb"
    protoc = [
        sys.executable,
        "-m",
        "grpc_tools.protoc",
        "-I.",
        f"-I{sysconfig.get_path('purelib')}",
    ]
    protoc += [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc_python")]
    protoc += [f"--descriptor_set_out={image}", "--include_source_info", "--include_imports"]
    protoc += sorted(str(path.relative_to(ROOT)) for path in (ROOT / PACKAGE).glob("*.proto"))
    subprocess.run(protoc, cwd=ROOT, check=True)
    # Linting protoc's output spares buf from fetching the Google imports.
    buf = Path(sysconfig.get_path("scripts"), "buf")
    subprocess.run([buf, "lint", image, "--config", "buf.yaml"], cwd=ROOT, check=True)
    found = comments(FileDescriptorSet.FromString(image.read_bytes()))
    (folder / PACKAGE / "comments.json").write_text(json.dumps(found, indent=1) + "\n")


def stubs(folder: Path) -> dict[str, bytes]:
    """The generated files below `folder`, by name."""
    paths = [path for pattern in GENERATED for path in (folder / PACKAGE).glob(pattern)]
    return {path.name: path.read_bytes() for path in paths}


def main() -> None:
    """Bring the stubs up to date, or say which are not."""
    with TemporaryDirectory() as scratch:
        generate(Path(scratch))
        fresh, current = stubs(Path(scratch)), stubs(ROOT)
    stale = sorted(name for name in fresh | current if fresh.get(name) != current.get(name))
    if stale and "--check" in sys.argv:
        sys.exit(f"stale stubs: {', '.join(stale)}; run `make stubs`")
    for name in stale:
        if name in fresh:
            (ROOT / PACKAGE / name).write_bytes(fresh[name])
        else:
            (ROOT / PACKAGE / name).unlink()


if __name__ == "__main__":
    main()
