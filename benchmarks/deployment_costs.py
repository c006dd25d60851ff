"""Each service alone on one thread: its memory when ready, and the cost of a usual request."""

import time
from dataclasses import astuple

import psutil
import trimesh

from benchmarks import alone, bsds500, serving, shapes
from benchmarks.data import dataset
from shapewise import Client

ROUNDS = 5


def requests():
    photo = bsds500.photos("test")[0]

    def first(pattern):
        return min(dataset().glob(pattern))

    cat = trimesh.Trimesh(*astuple(shapes.cats()[0])[:2], process=False).export(file_type="ply")
    pair = sorted(dataset("oxford_affine/boat").glob("img*"))[:2]
    return {
        "action": ("recognize", "a clip at 320x240", [dataset("jhmdb/videos/clip_001.mp4")]),
        "boundary": ("detect", "481x321", [photo]),
        "descriptor": ("match", "two of 850x680", pair),
        "detection": ("detect", "481x321", [photo]),
        "facade-parser": ("parse", "an ECP photo", [first("ecp/images/*")]),
        "mesh-retrieval": ("describe", "7,207 vertices", [cat]),
        "symmetry": ("detect", "481x321", [photo]),
    }


def main():
    for service, (name, what, files) in requests().items():
        settings = {"services": service, "threads": 1} | serving.UNCACHED
        with serving.shapewise(**settings) as served, Client(served.url) as client:
            operation, times = getattr(getattr(client, service.replace("-", "_")), name), []
            host = served.part(" host ")
            ready = psutil.Process(host.pid).memory_info().rss / 2**20
            for _ in range(ROUNDS):
                start = time.perf_counter()
                operation(*files)
                times.append(time.perf_counter() - start)
            print(
                f"{service} {name}, {what}: {1000 * sorted(times)[ROUNDS // 2]:.0f} ms; "
                f"{ready:.0f} MB when ready, {alone.peak_megabytes(host.pid):.0f} MB at most"
            )


if __name__ == "__main__":
    main()
