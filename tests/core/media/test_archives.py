import io
import zipfile

import pytest

from shapewise_core.errors import InvalidInputError, TooLargeError
from shapewise_core.media.archives import Archive
from shapewise_core.settings import settings
from support.server import zipped


def opened(content):
    return Archive.from_zip(io.BytesIO(content))


def test_litter_is_left_out_and_names_are_made_plain(tmp_path):
    litter = ["__MACOSX/set/._a.JPG", "set/.DS_Store", "set/Thumbs.db", "set/empty/"]
    names = ["set/a.JPG", "set\\windows.png", "set/cafe\u0301.png", "../../outside", "/rooted"]
    archive = opened(zipped(dict.fromkeys(litter + names, b"x")))
    assert list(archive) == ["outside", "rooted", "set/a.JPG", "set/café.png", "set/windows.png"]


def test_finders_unflagged_utf8_names():
    content = zipped({"cafXX.png": b"x"}).replace(b"XX", "é".encode())
    assert opened(content)["café.png"] == b"x"


def test_a_folder_reads_as_its_zip(tmp_path):
    files = {"a/b.png": b"1", "a/.hidden": b"2", "c.png": b"3"}
    (tmp_path / "a").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert dict(Archive.from_folder(tmp_path)) == dict(opened(zipped(files))) != {}


def test_faults_are_named():
    content = zipped({"a": b"payload"})
    with pytest.raises(InvalidInputError, match="cut short"):
        opened(content[:-9])
    with pytest.raises(InvalidInputError, match="cannot be unpacked"):
        opened(content.replace(b"payload", b"damaged"))["a"]
    with pytest.raises(InvalidInputError, match="two files are named a/b"):
        opened(zipped({"a/b": b"", "a\\b": b""}))


@pytest.mark.parametrize("setting", ["max_unpacked_bytes", "max_file_bytes"])
def test_sizes_are_checked_before_unpacking(monkeypatch, setting):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(1_000_000))
    monkeypatch.setattr(settings(), setting, 999_999)
    with pytest.raises(TooLargeError, match=setting.upper()):
        opened(content.getvalue())["zeros"]
