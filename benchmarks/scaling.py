"""What a second worker gains on a batch, each worker being one process on one thread."""

import os
import subprocess
import tempfile
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import bsds500, serving
from shapewise import Client

ROUNDS = 3


def main():
    photos = bsds500.photos("test")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with zipfile.ZipFile(batch := folder / "photos.zip", "w") as archive:
            for photo in photos:
                archive.write(photo, photo.name)
        settings = {"data_dir": folder, "threads": 1, "concurrency": 1, "services": "boundary"}
        served = stack.enter_context(serving.shapewise(**settings))
        client = stack.enter_context(Client(served.url, progress=False))

        def seconds():
            start = time.perf_counter()
            client.boundary.detect.batch(batch, folder / "edges.zip", accept="png")
            return time.perf_counter() - start

        one = min(seconds() for _ in range(ROUNDS))
        environment = os.environ | {f"SHAPEWISE_{k.upper()}": str(v) for k, v in settings.items()}
        command = [serving.SHAPEWISE, "worker", "--queue", "short"]
        second = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        stack.enter_context(second)
        stack.callback(second.terminate)
        two = min(seconds() for _ in range(ROUNDS))
    print(f"{len(photos)} photos: one worker {one:.2f} s, two {two:.2f} s, {one / two:.2f}x")


if __name__ == "__main__":
    main()
