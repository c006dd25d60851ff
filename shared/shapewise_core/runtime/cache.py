"""The result cache. It only ever saves time: a Redis that is down or slow counts as empty."""

import asyncio
import time
from collections.abc import Iterable
from typing import Any

from blake3 import blake3
from cachetools import LRUCache
from redis import RedisError
from redis.asyncio import ConnectionPool

from shapewise_core.runtime.logs import log
from shapewise_core.runtime.release import code_version
from shapewise_core.settings import settings

_KEEP_SECONDS = 7 * 24 * 3600
_PATIENCE_SECONDS = 0.5
_REST_SECONDS = 1.0
_ENTRY_BYTES = 400  # A key and its bookkeeping.
_LARGEST_SHARE = 8  # No one answer may push out more than this part of the cache.


def cache_key(rpc_path: str, request: bytes, models: Iterable[object]) -> str:
    """Covers the operation, its input and options, the identity of its models, and the code."""
    digest = blake3(repr((code_version(), rpc_path, *models)).encode())
    return "shapewise:result:" + digest.update(request).hexdigest()


def _size(response: bytes) -> int:
    return len(response) + _ENTRY_BYTES


class ResultCache:
    """Serialised responses by `cache_key`.

    Those that were asked for again are also kept in this process. A key covers all that its answer
    depends on, so the two can never disagree.
    """

    def __init__(self, url: str) -> None:
        # Plain connections: the client and its pool would double the cost of a lookup.
        self._connect = ConnectionPool.from_url(url, socket_timeout=None).make_connection
        self._idle: list[Any] = []
        self.at_hand: LRUCache[str, bytes] = LRUCache(settings().gateway_cache_bytes, _size)
        self._resting_until = 0.0

    async def get(self, key: str) -> bytes | None:
        found: bytes | None = await self._command("GET", key)
        if found is not None and _size(found) <= self.at_hand.maxsize // _LARGEST_SHARE:
            self.at_hand[key] = found
        return found

    async def put(self, key: str, response: bytes) -> None:
        if len(response) <= settings().cache_bytes // _LARGEST_SHARE:
            await self._command("SET", key, response, "EX", _KEEP_SECONDS)

    async def answers(self) -> bool:
        self._resting_until = 0.0
        return bool(await self._command("PING"))

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().disconnect(nowait=True)

    async def _command(self, *words: object) -> Any:
        if time.monotonic() < self._resting_until:
            return None
        # One that is cancelled disconnects itself, and is not used again.
        connection = self._idle.pop() if self._idle else self._connect()  # type: ignore[no-untyped-call]
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await connection.send_command(*words, check_health=False)
                answer = await connection.read_response()
        except (RedisError, OSError) as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            log.warning("the cache does not answer", error=repr(error))
            self._idle.append(connection)
            await self.close()
            return None
        self._idle.append(connection)
        return answer
