"""The one handler behind both the REST and the gRPC face."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from shapewise_core.contract.fields import Kind
from shapewise_core.contract.operations import QUEUES, AnyMessage, Operation
from shapewise_core.errors import NotFoundError, StoreUnavailableError
from shapewise_core.runtime import addresses
from shapewise_core.runtime.cache import ResultCache, cache_key
from shapewise_core.runtime.logs import log
from shapewise_core.runtime.registry import pin_models
from shapewise_core.runtime.release import code_version
from shapewise_core.runtime.store.location import configured_store
from shapewise_core.runtime.uploads import Uploads
from shapewise_core.settings import check_limit
from shapewise_gateway import backends, telemetry
from shapewise_gateway.flights import Flights
from shapewise_gateway.jobs import Jobs

HIT, MISS, COLLAPSED, REFRESHED = "hit", "fwd=miss", "fwd=miss; collapsed", "fwd=request"
_STORE_SECONDS = 2.0


@dataclass(frozen=True)
class Reply:
    """A serialised response, and where it came from."""

    response: bytes
    cache_status: str = ""
    """An RFC 9211 parameter list; empty where nothing is cached."""
    compute_ms: float | None = None

    def headers(self) -> dict[str, str]:
        """For HTTP, and as gRPC metadata."""
        headers = {}
        if self.cache_status:
            headers["cache-status"] = f"shapewise; {self.cache_status}"
        if self.compute_ms is not None:
            headers["server-timing"] = f"compute;dur={self.compute_ms}"
        return headers


class Dispatcher:
    """Checks a request, then answers it from the cache, a service or the job ledger."""

    def __init__(self) -> None:
        self._store = configured_store()
        self._backends = backends.connect()
        self._cache = ResultCache(addresses.cache_url())
        self._flights: Flights[Reply] = Flights()
        self.uploads = Uploads(self._store)
        self.jobs = Jobs(self._store)

    async def call(
        self, operation: Operation, request: AnyMessage, request_id: str, cache_control: str = ""
    ) -> Reply:
        """Answer a unary RPC. One that always runs as a job is submitted and waited for."""
        if operation.queue:
            return Reply(await self.jobs.run(request))
        operation.complete(request)
        if operation.group == "jobs":
            return Reply((await self.jobs.handlers[operation.name](request)).SerializeToString())
        for name, field in operation.fields.items():
            if field.kind is Kind.FILE and not field.repeated:
                check_limit("max_file_bytes", len(getattr(request, name)), name + " has {} bytes")
        if (backend := self._backends.get(service := operation.service_of(request))) is None:
            raise NotFoundError(f"this server does not run {service} (SHAPEWISE_SERVICES)")
        if self._store.remote:
            models = await asyncio.to_thread(pin_models, operation, request, self._store)
        else:
            models = pin_models(operation, request, self._store)
        content = request.SerializeToString(deterministic=True)
        if not operation.pure or "no-store" in cache_control:
            computed = await backend.call(operation, content, request_id)
            return Reply(computed.response, REFRESHED * operation.pure, computed.milliseconds)

        key = cache_key(operation.rpc_path, content, models)
        reuse = "no-cache" not in cache_control
        if reuse and (at_hand := self._cache.at_hand.get(key)) is not None:
            telemetry.CACHE_LOOKUPS.labels(HIT).inc()
            return Reply(at_hand, HIT)

        async def fetch(deliver: Callable[[Reply], None]) -> None:
            if reuse and (cached := await self._cache.get(key)) is not None:
                deliver(Reply(cached, HIT))
                return
            computed = await backend.call(operation, content, request_id)
            deliver(Reply(computed.response, MISS if reuse else REFRESHED, computed.milliseconds))
            await asyncio.sleep(0)  # The answer leaves first.
            telemetry.COMPUTE_SECONDS.labels(operation.title).observe(computed.milliseconds / 1000)
            if computed.code_version == code_version():  # They differ in a rolling upgrade.
                await self._cache.put(key, computed.response)

        joined = self._flights.state(key) if reuse else None
        reply = await self._flights.share(key, fetch, join=reuse)
        if joined == "landed":
            reply = Reply(reply.response, HIT)
        elif joined and reply.cache_status != HIT:
            reply = replace(reply, cache_status=COLLAPSED)
        telemetry.CACHE_LOOKUPS.labels(reply.cache_status).inc()
        return reply

    async def readiness(self) -> dict[str, bool]:
        """Which of the parts answer."""
        served, cache, store, services = await asyncio.gather(
            self.jobs.served_queues(),
            self._cache.answers(),
            self._store_answers(),
            asyncio.gather(*(backend.answers() for backend in self._backends.values())),
        )
        return {
            **dict(zip(self._backends, services, strict=True)),
            "cache": cache,
            "store": store,
            "queue": served is not None,
            **{f"{queue}-worker": queue in (served or ()) for queue in QUEUES},
        }

    async def _store_answers(self) -> bool:
        try:
            await asyncio.wait_for(asyncio.to_thread(self._store.check), _STORE_SECONDS)
        except (StoreUnavailableError, TimeoutError) as error:
            log.warning(str(error) or "the store is slow to answer")
            return False
        return True

    async def close(self) -> None:
        await self._cache.close()
        for backend in self._backends.values():
            await backend.close()
        self.jobs.close()
