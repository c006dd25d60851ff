"""What every store promises, on a folder and on a real S3 server."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from pydantic import ValidationError

from shapewise_core.errors import StoreUnavailableError
from shapewise_core.media.archives import Archive
from shapewise_core.runtime.store import location
from shapewise_core.runtime.store.s3 import S3Store
from shapewise_core.settings import Settings


@pytest.fixture
def store_at(monkeypatch):
    def make(url, **environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(location, "settings", lambda: Settings(store_url=url))
        return location.configured_store()

    return make


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path, store_at):
    if request.param == "folder":
        return store_at((tmp_path / "my données").as_uri())
    s3 = request.getfixturevalue("s3")
    return store_at(s3.new_url(), **s3.environment)


def test_files_are_read_listed_copied_and_deleted(store):
    store.check()
    for key in ("a/1", "a/é +%20", "a/b/2", "ab/3"):
        store.write(key, key.encode())
    store.write("a/1", b"")
    store.copy("a/b/2", "c/2")
    assert sorted(store.names("a")) == ["1", "b", "é +%20"]
    assert [store.read(key) for key in ("a/1", "a/é +%20")] == [b"", "a/é +%20".encode()]
    for _ in range(2):
        store.delete("a")
    assert (store.names("a/b"), store.read("ab/3"), store.read("c/2")) == ([], b"ab/3", b"a/b/2")
    for use in (store.read, store.open, store.modified, lambda key: store.copy(key, "d")):
        with pytest.raises(FileNotFoundError):
            use("a/1")


def test_of_racing_writers_exactly_one_wins(store):
    def claim(number):
        with suppress(FileExistsError):
            store.write(f"claims/{number // 8}", bytes([number]), replace=False)
            return number
        return None

    with ThreadPoolExecutor(8) as pool:
        winners = [number for number in pool.map(claim, range(80)) if number is not None]
    assert winners == [store.read(f"claims/{claim}")[0] for claim in range(10)]


def test_a_large_zip_is_streamed_in_and_read_by_member(store):
    members = {f"{n}.bin": np.random.default_rng(n).bytes(10**n) for n in range(8)}
    with store.writing("big.zip") as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with store.open("big.zip") as file:
        assert dict(Archive.from_zip(file)) == members
        assert (file.seek(0, io.SEEK_END), file.read()) == (len(store.read("big.zip")), b"")
        file.seek(0)
        assert file.read() == store.read("big.zip")


def test_an_interrupted_write_leaves_the_old_file(store):
    store.write("key", b"old")
    with suppress(InterruptedError), store.writing("key") as file:
        file.write(b"new")
        raise InterruptedError
    store.drop_unfinished(idle_seconds=0)
    assert store.read("key") == b"old"


def test_age_counts_for_files_and_for_folders(store):
    store.write("jobs/file", b"")
    store.write("jobs/folder/file", b"")
    assert not list(store.older_than("jobs", 3600))
    assert sorted(store.older_than("jobs", -3600)) == ["file", "folder"]


@pytest.mark.parametrize("key", ["../up", "/root", "a//b", "a/./b", ""])
def test_no_key_leaves_the_store(store, key):
    with pytest.raises(ValueError, match="not a key"):
        store.write(key, b"")


def test_a_wrong_key_or_bucket_is_named(s3, store_at):
    with pytest.raises(StoreUnavailableError, match="NoSuchBucket"):
        store_at("s3://no-such-bucket", **s3.environment).read("key")
    with pytest.raises(StoreUnavailableError, match="SignatureDoesNotMatch"):
        store_at(s3.new_url(), AWS_SECRET_ACCESS_KEY="wrong").check()


def test_a_server_that_would_lose_writes_is_refused(s3, store_at, monkeypatch):
    write = S3Store.write
    monkeypatch.setattr(S3Store, "write", lambda *arguments, **_: write(*arguments))
    with pytest.raises(StoreUnavailableError, match="If-None-Match"):
        store_at(s3.new_url(), **s3.environment).check()


@pytest.mark.parametrize(
    "url",
    ["file://relative/folder", "s3:///prefix", "s3://key:secret@bucket", "ftp://host", "folder"],
)
def test_an_ambiguous_url_is_refused(url):
    with pytest.raises(ValidationError):
        Settings(store_url=url)
