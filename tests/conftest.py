import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from shapewise_core.compute import parallel
from support import stored
from support.rig import Rig
from support.s3 import S3Server
from support.server import Server

# Seeded, and without deadlines: a kernel's first call compiles it.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
parallel.confine_libraries()


def pytest_addoption(parser):
    parser.addoption(
        "--fuzz",
        type=int,
        metavar="TIMES",
        help="try this many times the usual examples, and other ones in each run",
    )


def pytest_configure(config):
    if times := config.getoption("fuzz"):
        settings.register_profile(
            "long", settings.default, derandomize=False, max_examples=100 * times, print_blob=True
        )
        settings.load_profile("long")
        config.option.timeout = 0
    else:
        # Hypothesis also draws numbers that it finds in whichever modules have been imported, so
        # a seeded test's examples would depend on the tests that ran before it.
        providers._get_local_constants = providers.Constants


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


@pytest.fixture(scope="session")
def upgraded(server):
    """The same server, with what earlier releases stored added to its store."""
    shutil.copytree(stored.STORE, server.store, dirs_exist_ok=True)
    return server
