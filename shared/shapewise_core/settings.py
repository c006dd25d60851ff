"""Every setting, each read from the environment variable ``SHAPEWISE_<NAME>``."""

import os
from functools import cache
from pathlib import Path

import platformdirs
from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from shapewise_core.errors import TooLargeError


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    """See docs/settings.md."""

    model_config = SettingsConfigDict(env_prefix="SHAPEWISE_", env_ignore_empty=True)

    threads: PositiveInt = Field(default_factory=_usable_cores)
    data_dir: Path = platformdirs.user_data_path("shapewise")
    kernel_dir: Path = platformdirs.user_cache_path("shapewise") / "kernels"

    max_file_bytes: PositiveInt = 256 << 20
    max_pixels: PositiveInt = 120_000_000
    max_unpacked_bytes: PositiveInt = 32 << 30
    max_archive_files: PositiveInt = 200_000


@cache
def settings() -> Settings:
    """The settings of this process, read once."""
    return Settings()


def check_limit(setting: str, amount: int, complaint: str) -> None:
    """Refuse an `amount` above the named setting. `complaint` has ``{}`` where the amount goes."""
    if amount > (limit := getattr(settings(), setting)):
        raise TooLargeError(
            f"{complaint.format(f'{amount:,}')}; the limit is {limit:,} "
            f"(SHAPEWISE_{setting.upper()})"
        )
