import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from shapewise_core.errors import ConflictError, NotFoundError
from shapewise_core.media.npz import decode_npz, encode_npz
from shapewise_core.runtime.store.folder import FolderStore
from shapewise_mesh_retrieval import collection as module
from shapewise_mesh_retrieval import indexing
from shapewise_mesh_retrieval.collection import Change, Collection, Entry, Indexer
from shapewise_mesh_retrieval.evaluation import leave_one_out
from shapewise_mesh_retrieval.folders import class_of

WRITER = """
import sys, pathlib, numpy as np
from shapewise_core.runtime.store.folder import FolderStore
from shapewise_mesh_retrieval import collection as module
module._CHANGES_BETWEEN_WHOLES = 3
collection = module.Collection(FolderStore(pathlib.Path(sys.argv[1])), "c")
for n in range(10_000):
    entry = module.Entry("none", 0, 0, 0, {}, np.zeros(2, np.float32))
    collection.commit(lambda state: module.Change({f"{sys.argv[2]} {n}": entry}))
    print(sys.argv[2], n, flush=True)
"""


def put(collection, key, **metadata):
    collection.write_outline(key, b"outline")
    collection.commit(
        lambda _: Change({key: Entry(key, 0, 0, 0, metadata, np.zeros(2, np.float32))})
    )


@pytest.fixture
def reopen(tmp_path, monkeypatch):
    """Each call stands for another process."""
    monkeypatch.setattr(module, "_CHANGES_BETWEEN_WHOLES", 5)
    first = Collection(FolderStore(tmp_path), "c")
    first.commit(lambda _: Change({}, whole=True, indexer=Indexer("m@1", b"model")))
    return lambda: Collection(FolderStore(tmp_path), "c")


def test_concurrent_writers_lose_nothing_and_see_their_own_writes(reopen):
    stale = reopen()
    stale.latest()

    def write(writer):
        collection = reopen()
        for n in range(15):
            put(collection, key := f"{writer}-{n}")
            assert key in reopen().latest().entries

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert (len(stale.latest().entries), stale.latest().indexer.content) == (60, b"model")


def test_what_was_acknowledged_survives_sigkill(reopen, tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path]
    writers = [
        subprocess.Popen([*command, name], stdout=subprocess.PIPE, text=True) for name in "ab"
    ]
    acknowledged = [writer.stdout.readline() for writer in writers for _ in range(14)]
    for writer in writers:
        writer.kill()
        acknowledged += writer.communicate()[0].splitlines(keepends=True)
    assert {line[:-1] for line in acknowledged if line.endswith("\n")} <= set(reopen().latest().ids)


def test_dropping_erases_everything_and_the_name_can_be_used_again(reopen, tmp_path):
    put(collection := reopen(), "one", owner="a secret")
    indexing.drop(reopen())
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("log/*"))
    assert not list(tmp_path.rglob("shapes/*"))
    with pytest.raises(NotFoundError):
        collection.existing()
    reopen().commit(lambda _: Change({}, whole=True, indexer=Indexer("m@2", b"other")))
    assert collection.existing()[1].name == "m@2"


def test_a_later_format_is_refused(reopen, tmp_path):
    arrays = decode_npz((path := next(tmp_path.rglob("log/1"))).read_bytes())
    header = json.dumps(json.loads(arrays["header"].tobytes()) | {"format": 2}).encode()
    path.write_bytes(encode_npz(**arrays | {"header": np.frombuffer(header, np.uint8)}))
    with pytest.raises(ConflictError, match="upgrade"):
        reopen().latest()


def test_scores_on_a_ranking_worked_by_hand():
    angles = np.array([0, 0.3, 0.1, 1.0, 1.5])  # Classes a, a, b, b, and a distractor.
    view = np.zeros((48, 5), np.float32)
    view[:2] = np.cos(angles), np.sin(angles)
    paths = ["a/train/0.off", "a/test/1.off", "b/2.off", "b/3.off", "4.off"]
    scores = leave_one_out(np.vstack([view, view]), [class_of(path) for path in paths])
    assert scores.classes == pytest.approx({"a": 1 / 2, "b": 1 / 3})
    assert (scores.queries, scores.nearest_neighbour) == (4, 0)
