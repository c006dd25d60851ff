"""Programs that some tests need besides Python's packages. `.ci/run` installs them."""

import os
import shutil

import pytest


def program(name):
    """Its path. Without it the test is skipped, except in CI."""
    if not (path := shutil.which(name)):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{name} is not on the PATH")
    return path
