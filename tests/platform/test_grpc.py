import io
import zipfile

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from shapewise_api.v1 import boundary_pb2 as pb
from shapewise_api.v1 import (
    boundary_pb2_grpc,
    jobs_pb2,
    jobs_pb2_grpc,
    uploads_pb2,
    uploads_pb2_grpc,
)
from support.rig import script
from support.server import zipped

BOUNDARY = "shapewise_api.v1.BoundaryService"


@pytest.fixture
def channel(rig):
    with rig.channel() as channel:
        yield channel


@pytest.fixture
def boundary(channel):
    return boundary_pb2_grpc.BoundaryServiceStub(channel)


@pytest.fixture
def jobs(channel):
    return jobs_pb2_grpc.JobServiceStub(channel)


def submission(request, **more):
    message = jobs_pb2.SubmitJobRequest(**more)
    message.request.Pack(request)
    return message


def test_both_protocols_share_defaults_and_the_cache(rig, boundary):
    rig.detect(image := script(name="both"))
    response, call = boundary.DetectBoundaries.with_call(pb.DetectBoundariesRequest(image=image))
    assert (response.model, response.strength) == ("default@0", image)
    assert dict(call.trailing_metadata())["cache-status"] == "shapewise; hit"


def test_messages_may_pass_four_megabytes(boundary):
    image = script(padding="x" * 6_000_000)
    request = pb.DetectBoundariesRequest(image=image, accept="application/x-npz")
    response = boundary.DetectBoundaries(request)
    assert response.content
    assert not response.strength


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({}, "INVALID_ARGUMENT", "image: is missing"),
        ({"image": b"?"}, "INVALID_ARGUMENT", "not a script"),
        ({"image": b"{}", "max_side": 0}, "INVALID_ARGUMENT", "max_side"),
        ({"image": b"{}", "model": "absent"}, "NOT_FOUND", "absent"),
    ],
)
def test_errors_have_the_matching_status(boundary, fields, code, words):
    with pytest.raises(grpc.RpcError) as caught:
        boundary.DetectBoundaries(pb.DetectBoundariesRequest(**fields))
    assert caught.value.code().name == code
    assert words in caught.value.details()


def test_a_damaged_message_is_the_callers_fault(channel):
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary(f"/{BOUNDARY}/DetectBoundaries")(b"\xff\xff")
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_a_deadline_stops_the_work(rig, boundary):
    request = pb.DetectBoundariesRequest(image=script(name="grpc late", seconds=600))
    with pytest.raises(grpc.RpcError):
        boundary.DetectBoundaries(request, timeout=1)
    rig.wait_for("grpc late", "stop")


def test_health_and_reflection(channel):
    health = health_pb2_grpc.HealthStub(channel)
    for name in ("", BOUNDARY):
        assert health.Check(health_pb2.HealthCheckRequest(service=name)).status == 1
    reflection = ProtoReflectionDescriptorDatabase(channel)
    assert BOUNDARY in reflection.get_services()
    assert reflection.FindFileContainingSymbol(BOUNDARY).name.endswith("boundary.proto")


def test_a_job_from_a_streamed_upload(channel, jobs):
    content = zipped({"script.json": script(seconds=1), "padding": bytes(5_000_000)})
    chunks = (content[at : at + 2**20] for at in range(0, len(content), 2**20))
    upload = uploads_pb2_grpc.UploadServiceStub(channel).CreateUpload(
        uploads_pb2.CreateUploadRequest(chunk=chunk) for chunk in chunks
    )
    job = jobs.SubmitJob(submission(pb.TrainBoundariesRequest(dataset=upload, name="streamed")))
    seen = list(jobs.WatchJob(jobs_pb2.WatchJobRequest(id=job.id)))
    assert seen[-1].state == "succeeded"
    [part] = jobs.GetJobResult(jobs_pb2.GetJobResultRequest(id=job.id))
    assert part.response.Unpack(response := pb.TrainBoundariesResponse())
    assert response.model == "streamed@1"


def test_calling_a_long_operation_waits_for_its_job(boundary):
    dataset = uploads_pb2.Upload(content=zipped({"script.json": script()}))
    response = boundary.TrainBoundaries(pb.TrainBoundariesRequest(dataset=dataset, name="direct"))
    assert response.card.scores == {"f": 0.5}


def test_a_batch(jobs):
    batch = uploads_pb2.Upload(content=zipped({"a.jpg": script()}))
    job = jobs.SubmitJob(submission(pb.DetectBoundariesRequest(accept="image/png"), batch=batch))
    list(jobs.WatchJob(jobs_pb2.WatchJobRequest(id=job.id)))
    parts = jobs.GetJobResult(jobs_pb2.GetJobResultRequest(id=job.id, accept="application/zip"))
    archive = zipfile.ZipFile(io.BytesIO(b"".join(part.content for part in parts)))
    assert archive.read("a.png") == b"png {}"


def test_an_upload_id_cannot_name_a_path(jobs):
    request = pb.TrainBoundariesRequest(dataset={"id": "../../serve.lock"}, name="path")
    with pytest.raises(grpc.RpcError) as caught:
        jobs.SubmitJob(submission(request))
    assert caught.value.code() == grpc.StatusCode.NOT_FOUND
