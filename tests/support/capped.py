"""Makes the calls in a pickled dictionary with little memory to spare, and prints how each ends."""

import json
import pickle
import resource
import sys
from pathlib import Path

import psutil

from shapewise import Client
from shapewise.client import Method
from shapewise_core.contract.operations import catalogue, service_names
from shapewise_core.errors import ShapewiseError
from shapewise_core.runtime.execution import load_service

SPARE_BYTES = 700 << 20

if __name__ == "__main__":
    calls, client = pickle.loads(Path(sys.argv[1]).read_bytes()), Client(local=True)
    for name in service_names():
        load_service(name)
    cap = psutil.Process().memory_info().vms + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    for name, (title, options) in calls.items():
        try:
            Method(client, catalogue()[title])(**options)
            ending = 200, ""
        except Exception as error:
            ending = error.http_status if isinstance(error, ShapewiseError) else 500, repr(error)
        print(json.dumps({name: ending}), flush=True)
