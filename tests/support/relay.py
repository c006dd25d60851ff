"""A TCP relay on loopback that a test can cut and mend, as an outage would."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self._target, self._sockets, self.up = ("127.0.0.1", port), [], True
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.cut()

    def cut(self):
        self.up = False
        while self._sockets:
            with self._sockets.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if not self.up:
                    near.close()
                    continue
                ends = near, socket.create_connection(self._target)
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=_pass_on, args=pair, daemon=True).start()


def _pass_on(source, target):
    with suppress(OSError):
        while content := source.recv(1 << 16):
            target.sendall(content)
        target.shutdown(socket.SHUT_WR)
