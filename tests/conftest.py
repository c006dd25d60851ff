import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from shapewise_core.compute import parallel
from support.rig import Rig
from support.s3 import S3Server
from support.server import Server

# Seeded, and without deadlines: a kernel's first call compiles it.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
parallel.confine_libraries()


@pytest.fixture(scope="session")
def datasets():
    """The folder of public data sets."""
    if not (folder := os.environ.get("SHAPEWISE_DATASETS")):
        pytest.skip("SHAPEWISE_DATASETS is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    """The platform around a stand-in service, for tests that leave it whole."""
    with Rig(tmp_path_factory.mktemp("rig")) as rig:
        yield rig


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as s3:
        yield s3


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The whole product."""
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server
