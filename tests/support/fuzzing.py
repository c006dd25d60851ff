"""What every fuzzer expects: an answer that is sound, or a refusal that blames the input."""

import json
from contextlib import contextmanager

import numpy as np
from hypothesis import HealthCheck, settings

from shapewise_core.errors import ShapewiseError


def is_long_run():
    return not settings.default.derandomize


def examples(count):
    """Settings for this many examples, or for as many times more as ``--fuzz`` says."""
    scaled = count * settings.default.max_examples // 100
    return settings(max_examples=scaled, suppress_health_check=list(HealthCheck))


@contextmanager
def answered_or_refused():
    try:
        yield
    except ShapewiseError as error:
        if error.http_status >= 500:
            raise
        str(error).encode()  # It must be fit to send.


def assert_finite(result):
    json.dumps(result.json(), allow_nan=False)
    if result.media_type == "application/x-npz":
        for name, values in result.arrays().items():
            assert values.dtype.kind != "f" or np.isfinite(values).all(), name
