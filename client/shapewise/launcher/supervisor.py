"""Child processes that are restarted when they die, and never outlive their parent."""

import ctypes
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

from shapewise_core.errors import ShapewiseError
from shapewise_core.runtime.logs import log

_PR_SET_PDEATHSIG = 1
_LOOK_SECONDS = 0.05
_RESTART_SECONDS = 1.0  # The least time between two starts of one part.
_STOP_SECONDS = 5.0

Stage = Mapping[str, Sequence[str]]
"""The commands of parts that may stop together, by name."""


class Supervisor:
    """All parts start at once. Stages stop in order, so the last is still there for the first."""

    def __init__(self, *stages: Stage) -> None:
        self._stages = stages
        self._commands = {name: command for stage in stages for name, command in stage.items()}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._started: dict[str, float] = {}
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            under_nohup = stop == signal.SIGHUP and signal.getsignal(stop) == signal.SIG_IGN
            if not under_nohup:
                signal.signal(stop, lambda *_: self._stopping.set())
        for name in reversed(self._commands):
            self._start(name)
        return self

    def __exit__(self, *_: object) -> None:
        for stage in self._stages:
            processes = [self._processes[name] for name in stage]
            for process in processes:
                process.terminate()
            deadline = time.monotonic() + _STOP_SECONDS
            for process in processes:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(deadline - time.monotonic())
                process.kill()
                process.wait()

    def tend(self, *, restart: bool = True) -> bool:
        """Wait a moment and see to the dead. False once a signal has said to stop."""
        time.sleep(_LOOK_SECONDS)
        if self._stopping.is_set():
            return False
        for name, process in self._processes.items():
            if (status := process.poll()) is None:
                continue
            if not restart:
                raise ShapewiseError(f"the {name} could not start (exit status {status})")
            if time.monotonic() - self._started[name] > _RESTART_SECONDS:
                log.warning("restarting", process=name, exit_status=status)
                self._start(name)
        return True

    def _start(self, name: str) -> None:
        # In a session of its own, so that Ctrl-C reaches only the supervisor.
        self._processes[name] = subprocess.Popen(
            self._commands[name],
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=_die_with_parent,
        )
        self._started[name] = time.monotonic()


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
