"""Identical concurrent requests share one computation."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Generic, TypeVar

Result = TypeVar("Result")

Work = Callable[[Callable[[Result], None]], Coroutine[None, None, None]]
"""Calls its argument with the result, and may then go on to store it."""


class _Flight(Generic[Result]):
    def __init__(self, work: Work[Result]) -> None:
        self.waiters = 0
        self.landed = asyncio.Event()
        self.outcome: Result | Exception
        self.task = asyncio.create_task(self._fly(work))

    async def _fly(self, work: Work[Result]) -> None:
        try:
            await work(self._land)
        except Exception as error:
            self._land(error)

    def _land(self, outcome: Result | Exception) -> None:
        if not self.landed.is_set():
            self.outcome = outcome
            self.landed.set()


class Flights(Generic[Result]):
    """Work in progress, by key. Work goes on while anyone waits for it, and no longer."""

    def __init__(self) -> None:
        self._flights: dict[str, _Flight[Result]] = {}

    def state(self, key: str) -> str | None:
        """``flying``, ``landed`` (the result is still being stored) or None."""
        if (flight := self._flights.get(key)) is None:
            return None
        return "landed" if flight.landed.is_set() else "flying"

    async def share(self, key: str, work: Work[Result], *, join: bool = True) -> Result:
        """The result of the work under way for `key`, if there is any to `join`; else of `work`."""
        flight = self._flights.get(key) if join else None
        if flight is None:
            flight = self._flights[key] = _Flight(work)
            flight.task.add_done_callback(lambda _: self._forget(key, flight))
        flight.waiters += 1
        try:
            await flight.landed.wait()
        finally:
            flight.waiters -= 1
            if not flight.waiters and not flight.landed.is_set():
                self._forget(key, flight)
                flight.task.cancel()
        if isinstance(flight.outcome, Exception):
            raise flight.outcome
        return flight.outcome

    def _forget(self, key: str, flight: _Flight[Result]) -> None:
        if self._flights.get(key) is flight:
            del self._flights[key]
