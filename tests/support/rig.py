"""A `Server` whose boundary service is the stand-in."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np

from shapewise_core.learning.model_file import ModelFile
from shapewise_core.runtime.jobs.ledger import Ledger
from support.server import Server, eventually, zipped

ASYNC = {"Prefer": "respond-async"}


def script(**entries):
    return json.dumps(entries).encode()


def model_bytes(size, service="boundary"):
    return ModelFile(service, "stand-in", {"weights": np.zeros(size, np.uint8)}).to_bytes()


class Rig(Server):
    def __init__(self, folder, *arguments, **settings):
        package = folder / "packages" / "shapewise_boundary"
        (package / "models").mkdir(parents=True)
        (package / "__init__.py").touch()
        (package / "models" / "default.model").write_bytes(model_bytes(1))
        shutil.copy(Path(__file__).with_name("stand_in.py"), package / "service.py")
        self._trace = folder / "trace"
        self._trace.touch()
        environment = {"PYTHONPATH": str(package.parent), "STAND_IN_TRACE": str(self._trace)}
        settings = {"services": "boundary", "concurrency": 2} | settings
        super().__init__(folder, *arguments, environment=environment, **settings)

    def detect(self, image, headers=None, **fields):
        return self.http.post(
            "/v1/boundary/detect", files={"image": image}, data=fields, headers=headers
        )

    def submit(self, **entries):
        response = self.detect(script(**entries), ASYNC)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def train(self, model, headers=None, **entries):
        dataset = zipped({"script.json": script(**entries)})
        return self.http.post(
            "/v1/boundary/train", files={"dataset": dataset}, data={"name": model}, headers=headers
        )

    def publish(self, name, size):
        files = {"file": model_bytes(size)}
        return self.http.post("/v1/boundary/models", files=files, data={"name": name})

    def record(self, job_id):
        with closing(Ledger(f"unix://{self.socket('queue')}")) as ledger:
            return ledger.get(job_id)

    def pids(self, name, event="start"):
        """The process of each time that the named script did `event`."""
        lines = map(json.loads, self._trace.read_text().splitlines())
        return [pid for *seen, pid in lines if seen == [name, event]]

    def wait_for(self, name, event="start", times=1):
        return eventually(lambda: self.pids(name, event)[times - 1 :])[0]
