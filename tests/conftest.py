import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and without deadlines: a kernel's first call compiles it.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def datasets():
    """The folder of public data sets."""
    if not (folder := os.environ.get("SHAPEWISE_DATASETS")):
        pytest.skip("SHAPEWISE_DATASETS is not set")
    return Path(folder).resolve()
