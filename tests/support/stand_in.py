"""A service that keeps the boundary contract and misbehaves on demand.

The platform's tests run it as ``shapewise_boundary.service``, in real processes. In place of an
image it takes a JSON script, and it notes what it does in the file that ``STAND_IN_TRACE`` names.
"""

import ctypes
import json
import os
import signal
import time
from pathlib import Path

import numpy as np

from shapewise_api.v1 import boundary_pb2 as pb
from shapewise_core.compute import checkpoints, progress, tasks
from shapewise_core.contract.media_types import NPZ, PNG
from shapewise_core.errors import CancelledError, InvalidInputError
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.runtime.service import Answer, Service

TRACE = Path(os.environ["STAND_IN_TRACE"])
service = Service("boundary", load_model=lambda file: file.array("weights", np.uint8, (None,)))


def trace(script, event):
    with TRACE.open("a") as file:
        file.write(json.dumps([script.get("name"), event, os.getpid()]) + "\n")


@tasks.task
def add(shared, item):
    """The job's own process waits until another has taken an item and died of it."""
    trace({"name": str(shared["name"])}, "item")
    if os.getpid() == shared["owner"]:
        while '"fatal"' not in TRACE.read_text():
            time.sleep(0.02)
    elif item["number"] == shared["fatal_for_others"]:
        trace({"name": str(shared["name"])}, "fatal")
        os.kill(os.getpid(), signal.SIGKILL)
    return {"sum": shared["offset"] + item["number"]}


def spread(script):
    shared = {"name": script["name"], "offset": 100, "owner": os.getpid(), "fatal_for_others": 38}
    sums = tasks.spread(add, shared, [{"number": number} for number in range(40)], stage="adding")
    assert [result["sum"] for result in sums] == list(range(100, 140))


def perform(content):
    try:
        script = json.loads(content)
    except ValueError:
        raise InvalidInputError("image: the file is not a script") from None
    trace(script, "start")
    if script.get("crash"):
        os.kill(os.getpid(), signal.SIGSEGV)
    if script.get("bug"):
        raise KeyError("a secret")
    ctypes.PyDLL(None).sleep(script.get("hold_gil", 0))
    while "until" in script and not Path(script["until"]).exists():
        progress.check()
        time.sleep(0.02)
    if script.get("spread"):
        spread(script)
    steps = round(script.get("seconds", 0) * 20)
    resumed = int((checkpoints.load("step") or {"step": 0})["step"])
    if resumed:
        trace(script, "resume")
    try:
        for step in range(resumed, steps):
            progress.report("working", step, steps)
            time.sleep(0.05)
            if script.get("checkpoints"):
                checkpoints.save("step", {"step": step})
    except CancelledError:
        trace(script, "stop")
        raise
    trace(script, "end")
    return script


@service.operation
def detect(request, call):
    weights, model = call.model(request.model)
    perform(request.image)
    response = pb.DetectBoundariesResponse(model=model, width=len(weights), strength=request.image)
    # The process and the time tell one computation from another.
    stamp = f"{os.getpid()} {time.time_ns()}".encode()
    return Answer(response, {PNG: lambda: b"png " + request.image, NPZ: lambda: stamp})


@service.operation
def train(request, call):
    script = perform(call.archive(request.dataset)["script.json"])
    weights = np.random.default_rng(0).integers(0, 256, script.get("size", 3), np.uint8)
    file = ModelFile("boundary", "stand-in", {"weights": weights}, card=Card(scores={"f": 0.5}))
    card = call.publish(request.name, file)
    trace(script, "publish")
    time.sleep(script.get("linger", 0))
    response = pb.TrainBoundariesResponse(model=f"{card.name}@{card.version}", card=card)
    return Answer(response, {PNG: lambda: b"plot"})
