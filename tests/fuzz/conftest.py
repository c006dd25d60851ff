import shutil

import pytest
from hypothesis.internal.conjecture import providers

from shapewise import Client
from shapewise_core.runtime.store.folder import FolderStore
from support import stored


@pytest.fixture(scope="module", autouse=True)
def same_examples_whatever_is_imported():
    """Hypothesis would also draw the constants of every module that other tests have loaded."""
    none = providers.Constants(integers=[], floats=[], bytes=[], strings=[])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(providers, "_get_local_constants", lambda: none)
        providers.CONSTANTS_CACHE.cache.clear()
        yield


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """A client that computes in this process, where a warning is an error, on the stored models."""
    folder = shutil.copytree(stored.STORE, tmp_path_factory.mktemp("local") / "store")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shapewise.local.configured_store", lambda: FolderStore(folder))
        return Client(local=True, progress=False)
