"""The entry point."""

import argparse
import atexit
import gc
import logging
import os
import sys

from shapewise.cli import operations, servers
from shapewise_core.errors import ShapewiseError

_ALLOCATIONS_PER_COLLECTION = 10_000
_SETTINGS = ("host", "port", "grpc_port", "services", "data_dir")


def parser() -> argparse.ArgumentParser:
    """The whole command line. Each command sets ``run``."""
    top = argparse.ArgumentParser(
        prog="shapewise", description="Geometry from images, meshes and video, on plain CPUs."
    )
    commands = top.add_subparsers(metavar="COMMAND", required=True)
    servers.add_commands(commands)
    operations.add_commands(commands)
    return top


def main() -> None:
    """Run a command. Exits with 1 after an error, 2 after bad usage and 130 after Ctrl-C."""
    # Imports make a million objects that live to the end. Searching them for garbage, as they are
    # made and again at exit, would take a quarter of a short command's time.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
    arguments = parser().parse_args()
    for name in _SETTINGS:  # Through the environment, so that child processes have them too.
        if (value := getattr(arguments, f"setting_{name}", None)) is not None:
            os.environ[f"SHAPEWISE_{name.upper()}"] = str(value)
    logging.basicConfig(format="shapewise: %(message)s")
    logging.getLogger("shapewise_core").setLevel(logging.INFO)
    try:
        arguments.run(arguments)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(1)
    except ShapewiseError as error:
        sys.exit(f"shapewise: {error}")
    except OSError as error:
        sys.exit(f"shapewise: {error.filename or 'error'}: {error.strerror or error}")
