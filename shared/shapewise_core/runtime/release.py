"""What code this process runs."""

from functools import cache

from blake3 import blake3

from shapewise_core.contract.operations import package_of, service_names
from shapewise_core.runtime.registry import package_folder


@cache
def code_version() -> str:
    """A digest of all source and shipped models that an answer could depend on."""
    digest = blake3()
    for package in ("shapewise_api", "shapewise_core", *map(package_of, service_names())):
        for path in sorted(package_folder(package).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return digest.hexdigest(8)
