"""Where the public data sets are."""

import os
from pathlib import Path


def dataset(name: str = "") -> Path:
    """A file or folder below the one that SHAPEWISE_DATASETS names."""
    return Path(os.environ["SHAPEWISE_DATASETS"], name)
