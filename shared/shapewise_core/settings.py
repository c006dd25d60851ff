"""Every setting, each read from the environment variable ``SHAPEWISE_<NAME>``."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import (
    AnyUrl,
    Field,
    FilePath,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    UrlConstraints,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from shapewise_core.errors import InvalidInputError, TooLargeError


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    """See docs/settings.md."""

    model_config = SettingsConfigDict(env_prefix="SHAPEWISE_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=1, le=65535)
    grpc_port: int = Field(default=50051, ge=1, le=65535)
    api_keys: Annotated[tuple[str, ...], NoDecode] = Field(default=(), repr=False)
    services: Annotated[tuple[str, ...], NoDecode] = ()
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    tls_certificate: FilePath | None = None
    tls_key: FilePath | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    data_dir: Path = platformdirs.user_data_path("shapewise")
    kernel_dir: Path = platformdirs.user_cache_path("shapewise") / "kernels"
    store_url: Annotated[AnyUrl, UrlConstraints(allowed_schemes=["file", "s3"])] | None = None
    cache_url: str = Field(default="", repr=False)
    queue_url: str = Field(default="", repr=False)
    service_addresses: dict[str, str] = {}

    threads: PositiveInt = Field(default_factory=_usable_cores)
    concurrency: PositiveInt = Field(default_factory=_usable_cores)
    training_concurrency: PositiveInt = 1
    max_waiting: NonNegativeInt = 64
    max_queued_jobs: PositiveInt = 100_000
    request_seconds: PositiveFloat = 300
    grace_seconds: NonNegativeFloat = 2
    cache_bytes: PositiveInt = 512 << 20
    gateway_cache_bytes: NonNegativeInt = 32 << 20
    job_keep_seconds: PositiveFloat = 7 * 24 * 3600

    max_file_bytes: PositiveInt = 256 << 20
    max_buffered_bytes: PositiveInt = 1 << 30
    max_upload_bytes: PositiveInt = 16 << 30
    max_pixels: PositiveInt = 210_000_000
    max_answer_bytes: PositiveInt = 1 << 30
    max_pyramid_bytes: PositiveInt = 4 << 30
    max_video_pixels: PositiveInt = 40_000_000
    max_video_frames: PositiveInt = 2_000_000
    max_video_seconds: PositiveInt = 6 * 3600
    max_clips: PositiveInt = 5000
    max_vertices: PositiveInt = 5_000_000
    max_lp_segments: PositiveInt = 10_000
    max_unpacked_bytes: PositiveInt = 32 << 30
    max_archive_files: PositiveInt = 200_000
    max_grammar_rules: PositiveInt = 500

    @field_validator("api_keys", "services", "cors_origins", mode="before")
    @classmethod
    def _split_at_commas(cls, words: object) -> object:
        return words.replace(",", " ").split() if isinstance(words, str) else words

    @field_validator("cors_origins")
    @classmethod
    def _as_browsers_write_them(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        origins = tuple(origin.lower().rstrip("/") for origin in origins)
        for origin in origins:
            if not re.fullmatch(r"\*|https?://[^/*]+", origin):
                raise ValueError(f"{origin} is not an origin such as https://app.example.com")
        return origins

    @field_validator("store_url")
    @classmethod
    def _naming_one_place(cls, url: AnyUrl | None) -> AnyUrl | None:
        if url and (
            bool(url.host) != (url.scheme == "s3") or url.username or url.port or url.query
        ):
            raise ValueError(
                "write file:///folder or s3://bucket/prefix; the endpoint and the keys go in "
                "AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        return url


@cache
def settings() -> Settings:
    """The settings of this process, read once."""
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInputError(
            f"SHAPEWISE_{fault['loc'][0]}".upper() + f": {fault['msg']}"
        ) from None
    except SettingsError as error:
        raise InvalidInputError(f"a SHAPEWISE_ setting is not valid JSON: {error}") from None


def check_limit(setting: str, amount: int, complaint: str) -> None:
    """Refuse an `amount` above the named setting. `complaint` has ``{}`` where the amount goes."""
    if amount > (limit := getattr(settings(), setting)):
        raise TooLargeError(
            f"{complaint.format(f'{amount:,}')}; the limit is {limit:,} "
            f"(SHAPEWISE_{setting.upper()})"
        )
