"""The store that the settings name."""

from pathlib import Path
from urllib.parse import unquote

from shapewise_core.runtime.store import Store
from shapewise_core.runtime.store.folder import FolderStore
from shapewise_core.settings import settings


def configured_store() -> Store:
    """``SHAPEWISE_STORE_URL``, or else a folder in the data folder."""
    url = settings().store_url
    if url is None:
        return FolderStore(settings().data_dir / "store")
    path = unquote(url.path or "")
    if url.scheme == "file":
        return FolderStore(Path(path))
    from shapewise_core.runtime.store.s3 import S3Store  # boto3 is slow to import.

    return S3Store(url.host or "", path)
