"""The action contract, on top of the library."""

from functools import partial

import numpy as np

from shapewise_action import evaluation
from shapewise_action.model import Recogniser, load
from shapewise_action.overlay import overlay
from shapewise_action.recognition import Part, recognise
from shapewise_action.trajectories import working_size
from shapewise_api.v1 import action_pb2 as pb
from shapewise_core.contract.arrays import point_messages
from shapewise_core.contract.media_types import MP4, PNG
from shapewise_core.errors import naming
from shapewise_core.media.video import encode_mp4, read_video
from shapewise_core.runtime.service import Answer, Call, Service, size_fields
from shapewise_core.vision.noise import noise

service = Service("action", load_model=load)


@service.operation
def recognize(request: pb.RecognizeActionRequest, call: Call[Recogniser]) -> Answer:
    """Name the action, and say where its parts are."""
    recogniser, model = call.model(request.model)
    with naming("video"):
        video = read_video(request.video)
        found = recognise(video, recogniser)
    response = pb.RecognizeActionResponse(
        action=found.action,
        motion=bool(found.action),
        scores=found.scores,
        parts=map(_described, found.parts),
        timeline=[segment._asdict() for segment in found.timeline],
        model=model,
        **size_fields(video.size, working_size(video)),
        frames=video.frame_count,
        seconds=video.seconds,
    )
    return Answer(response, {MP4: lambda: overlay(video, found)})


def _described(part: Part) -> pb.ActionPart:
    message = pb.ActionPart()
    for points in part.points:
        alive = np.flatnonzero(np.isfinite(points[:, 0]))
        if len(alive):
            places = point_messages(points[alive])
            message.trajectories.add(first_frame=part.first_frame + alive[0], points=places)
    for frame in np.flatnonzero(np.isfinite(part.boxes[:, 0])):
        message.boxes.add(
            frame=part.first_frame + frame, box=part.boxes[frame].astype(float).round(1)
        )
    return message


@service.operation
def train(request: pb.TrainActionsRequest, call: Call[Recogniser]) -> Answer:
    """Train a model and publish it."""
    from shapewise_action import training

    learn = partial(training.train, call.archive(request.dataset), seed=request.seed)
    return call.train(request.name, learn, pb.TrainActionsResponse)


@service.operation
def evaluate(request: pb.EvaluateActionsRequest, call: Call[Recogniser]) -> Answer:
    """Score a model."""
    recogniser, model = call.model(request.model)
    outcome = evaluation.evaluate(
        call.archive(request.dataset), recogniser, split=request.split, overlap=request.overlap
    )
    response = pb.EvaluateActionsResponse(
        model=model,
        split=outcome.split,
        mean_class_accuracy=outcome.scores.mean_class_accuracy,
        accuracy=outcome.scores.accuracy,
        calibration_error=outcome.scores.calibration_error,
        localisation=outcome.localisation,
        classes=outcome.scores.by_action,
        clips=outcome.guesses,
        notes=outcome.notes,
    )
    return Answer(response, {PNG: lambda: outcome.scores.plot(model)})


@service.warm_up
def recognise_a_sliding_square(call: Call[Recogniser]) -> None:
    """The shortest clip that reaches every kernel."""
    texture = noise(24, 32)
    frames = [np.repeat(np.repeat(texture, 4, axis=0), 4, axis=1) for _ in range(4)]
    for step, frame in enumerate(frames):
        frame[32:64, 40:80] = np.roll(frame[32:64, 40:80], 2 * step, axis=1)
    video = encode_mp4(((step / 10, frame) for step, frame in enumerate(frames)), (128, 96))
    call.rehearse(recognize, pb.RecognizeActionRequest(video=video))
