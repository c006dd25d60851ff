"""The result cache. It only ever saves time: a Redis that is down or slow counts as empty."""

import asyncio
import time
from collections.abc import Iterable
from typing import Any

from blake3 import blake3
from redis import RedisError
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from shapewise_core.runtime.logs import log
from shapewise_core.runtime.release import code_version
from shapewise_core.settings import settings

_KEEP_SECONDS = 7 * 24 * 3600
_PATIENCE_SECONDS = 0.5
_REST_SECONDS = 1.0
_LARGEST_SHARE = 8  # No one answer may push out more than this part of the cache.


def cache_key(rpc_path: str, request: bytes, models: Iterable[object]) -> str:
    """Covers the operation, its input and options, the identity of its models, and the code."""
    digest = blake3(repr((code_version(), rpc_path, *models)).encode())
    return "shapewise:result:" + digest.update(request).hexdigest()


class ResultCache:
    """Serialised responses by `cache_key`."""

    def __init__(self, url: str) -> None:
        # One retry at once replaces a connection left over from before a restart.
        self._redis = Redis.from_url(url, socket_timeout=None, retry=Retry(NoBackoff(), 1))
        self._resting_until = 0.0

    async def get(self, key: str) -> bytes | None:
        found: bytes | None = await self._command("GET", key)
        return found

    async def put(self, key: str, response: bytes) -> None:
        if len(response) <= settings().cache_bytes // _LARGEST_SHARE:
            await self._command("SET", key, response, "EX", _KEEP_SECONDS)

    async def answers(self) -> bool:
        self._resting_until = 0.0
        return bool(await self._command("PING"))

    async def close(self) -> None:
        await self._redis.aclose()

    async def _command(self, *words: object) -> Any:
        if time.monotonic() < self._resting_until:
            return None
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await self._redis.execute_command(*words)  # type: ignore[no-untyped-call]
        except (RedisError, OSError) as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            log.warning("the cache does not answer", error=repr(error))
            return None
