from concurrent.futures import ThreadPoolExecutor

import pytest

from shapewise_core.runtime.batches import output_names
from shapewise_core.runtime.registry import Registry
from shapewise_core.runtime.store.folder import FolderStore


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path)


def test_concurrent_publishers_each_get_a_version(store):
    registry = Registry(store, "boundary")
    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(lambda n: registry.publish("m", bytes([n])), range(24)))
    assert sorted(version.number for version in versions) == list(range(1, 25))
    assert [registry.read(version)[0] for version in versions] == list(range(24))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(store, tmp_path):
    def fail():
        with store.writing("a/b") as file:
            file.write(b"half")
            raise InterruptedError

    store.write("a/b", b"old")
    with pytest.raises(InterruptedError):
        fail()
    assert [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()] == [b"old"]


@pytest.mark.parametrize("key", ["../a", "/a", "a/../../b", ""])
def test_keys_stay_inside_the_store(store, key):
    with pytest.raises(ValueError, match="not a key"):
        store.delete(key)


def test_outputs_never_share_a_name():
    files = ["a.jpg", "A.png", "a.jpg.gif", "b/a.jpg", "outcomes.jpg"]
    assert output_names(files, ".json") == [
        "a.jpg_.json",
        "A.png.json",
        "a.jpg.json",
        "b/a.json",
        "outcomes.jpg.json",
    ]
