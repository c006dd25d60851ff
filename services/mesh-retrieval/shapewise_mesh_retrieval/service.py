"""The mesh-retrieval contract, on top of the library."""

from bisect import bisect_right
from dataclasses import asdict
from functools import partial
from typing import Any, cast

import numpy as np
from google.protobuf.json_format import MessageToDict

from shapewise_api.v1 import mesh_retrieval_pb2 as pb
from shapewise_core.compute import progress
from shapewise_core.contract.arrays import array_message
from shapewise_core.contract.media_types import GLB, NPZ, PNG
from shapewise_core.errors import InvalidInputError, NotFoundError, naming
from shapewise_core.media.images import encode_png
from shapewise_core.media.meshes import Mesh, read_mesh
from shapewise_core.media.npz import encode_npz
from shapewise_core.runtime.service import Answer, Call, Service
from shapewise_mesh_retrieval import (
    correspondence,
    description,
    evaluation,
    indexing,
    outlines,
    pictures,
    training,
)
from shapewise_mesh_retrieval.collection import PREFIX, Entry, Indexer, State, open_collection
from shapewise_mesh_retrieval.embedding import Embedding
from shapewise_mesh_retrieval.surface import repair

service = Service("mesh-retrieval", load_model=Embedding.from_model)


@service.operation
def describe(request: pb.DescribeMeshRequest, call: Call[Embedding]) -> Answer:
    """Descriptors, beside the mesh as it was read."""
    with naming("mesh"):
        mesh = read_mesh(request.mesh)
        found = description.describe(
            mesh,
            kind=cast(description.Kind, request.kind),
            eigenpairs=request.eigenpairs,
            context=request.context,
            radius=request.radius,
        )
    arrays = {**vars(mesh), "descriptors": found.descriptors, "eigenvalues": found.eigenvalues}
    fields: dict[str, Any] = {name: array_message(array) for name, array in arrays.items()}
    response = pb.DescribeMeshResponse(
        **fields,
        repairs=asdict(found.repairs),
        working_vertices=found.working_vertices,
    )
    renderings = {
        NPZ: lambda: encode_npz(**arrays),
        GLB: lambda: pictures.descriptors_in_colour(mesh, found.descriptors),
    }
    return Answer(response, renderings)


@service.operation
def correspond(request: pb.CorrespondMeshesRequest, call: Call[Embedding]) -> Answer:
    """Match two meshes."""
    with naming("mesh"):
        mesh = read_mesh(request.mesh)
    with naming("other"):
        other = read_mesh(request.other)
    matches = correspondence.correspond(mesh, other, refine=request.refine).astype(np.int32)
    renderings = {
        NPZ: lambda: encode_npz(matches=matches),
        GLB: lambda: pictures.matches_in_colour(mesh, other, matches),
    }
    return Answer(pb.CorrespondMeshesResponse(matches=array_message(matches)), renderings)


@service.operation
def add(request: pb.AddMeshesRequest, call: Call[Embedding]) -> Answer:
    """Add what can be read, and name the rest."""
    collection, files = open_collection(call.store, request.name), call.archive(request.meshes)
    added, faults = indexing.add(
        collection, files, first_indexer=_indexer(call, request.model), metadata=_plain(request)
    )
    response = pb.AddMeshesResponse(
        collection=_collection(request.name, collection.latest()),
        added=added,
        failed=[pb.FileFault(file=fault.name, detail=fault.cause) for fault in faults],
        skipped=outlines.other_names(files),
    )
    return Answer(response)


@service.operation
def search(request: pb.SearchMeshesRequest, call: Call[Embedding]) -> Answer:
    """The nearest shapes."""
    collection = open_collection(call.store, request.name)
    with naming("mesh"):
        found = indexing.search(collection, read_mesh(request.mesh), request.k)
    matches = [
        pb.MeshMatch(id=key, distance=distance, metadata=entry.metadata)
        for key, distance, entry in found
    ]
    return Answer(pb.SearchMeshesResponse(matches=matches))


@service.operation
def list_(request: pb.ListMeshesRequest, call: Call[Embedding]) -> Answer:
    """One page of ids."""
    state, _ = open_collection(call.store, request.name).existing()
    start = bisect_right(state.ids, request.page_token)
    page = state.ids[start : start + request.page_size]
    response = pb.ListMeshesResponse(
        collection=_collection(request.name, state),
        meshes=[_stored(key, state.entries[key]) for key in page],
        next_page_token=page[-1] if start + len(page) < len(state.ids) else "",
    )
    return Answer(response)


@service.operation
def get(request: pb.GetMeshRequest, call: Call[Embedding]) -> Answer:
    """One record. Its thumbnail is drawn when asked for."""
    collection = open_collection(call.store, request.name)
    entry = indexing.entry_of(collection, collection.existing()[0], request.id)

    def thumbnail() -> bytes:
        if (outline := collection.read_outline(entry)) is None:
            raise NotFoundError("the mesh has just been removed")
        return encode_png(pictures.thumbnail(outlines.unpacked(outline), request.side))

    return Answer(pb.GetMeshResponse(mesh=_stored(request.id, entry)), {PNG: thumbnail})


@service.operation
def update(request: pb.UpdateMeshRequest, call: Call[Embedding]) -> Answer:
    """Replace metadata."""
    collection = open_collection(call.store, request.name)
    return Answer(
        _stored(request.id, indexing.set_metadata(collection, request.id, _plain(request)))
    )


@service.operation
def remove(request: pb.RemoveMeshRequest, call: Call[Embedding]) -> Answer:
    """Take one mesh out."""
    state = indexing.remove(open_collection(call.store, request.name), request.id)
    return Answer(_collection(request.name, state))


@service.operation
def collections(request: pb.ListCollectionsRequest, call: Call[Embedding]) -> Answer:
    """All that exist."""
    states = {name: open_collection(call.store, name).latest() for name in call.store.names(PREFIX)}
    found = [_collection(name, state) for name, state in sorted(states.items()) if state.indexer]
    return Answer(pb.ListCollectionsResponse(collections=found))


@service.operation
def drop(request: pb.DropCollectionRequest, call: Call[Embedding]) -> Answer:
    """Delete a collection."""
    removed = indexing.drop(open_collection(call.store, request.name))
    return Answer(pb.DropCollectionResponse(removed=removed))


@service.operation
def reindex(request: pb.ReindexCollectionRequest, call: Call[Embedding]) -> Answer:
    """Switch a collection's model."""
    collection = open_collection(call.store, request.name)
    state = indexing.reindex(collection, _indexer(call, request.model))
    return Answer(_collection(request.name, state))


@service.operation
def train(request: pb.TrainRetrievalRequest, call: Call[Embedding]) -> Answer:
    """Train a model and publish it."""
    options: dict[str, Any] = {"supervised": request.supervised, "seed": request.seed}
    if not _is_on_collection(request):
        learn = partial(training.train_on, call.archive(request.dataset), **options)
        return call.train(request.name, learn, pb.TrainRetrievalResponse)
    collection = open_collection(call.store, request.collection)
    with progress.portion(0, 0.8):
        learn = partial(training.train_on, collection, **options)
        answer = call.train(request.name, learn, pb.TrainRetrievalResponse)
    with progress.portion(0.8, 1):
        indexing.reindex(collection, _indexer(call, answer.response.model))
    return answer


@service.operation
def evaluate(request: pb.EvaluateRetrievalRequest, call: Call[Embedding]) -> Answer:
    """Score a collection as it is indexed, or a model on a zip."""
    if _is_on_collection(request):
        if request.model:
            raise InvalidInputError("a collection is scored with its own model; leave out model")
        state, indexer = open_collection(call.store, request.collection).existing()
        model = indexer.name
        scores, split, notes = evaluation.evaluate_indexed(
            state.ids, state.vectors, split=request.split
        )
    else:
        embedding, model = call.model(request.model or "default")
        scores, split, notes = evaluation.evaluate(
            call.archive(request.dataset), embedding, split=request.split
        )
    response = pb.EvaluateRetrievalResponse(
        model=model,
        split=split,
        queries=scores.queries,
        map=scores.mean_average_precision,
        nearest_neighbour=scores.nearest_neighbour,
        first_tier=scores.first_tier,
        classes=scores.classes,
        notes=notes,
    )
    return Answer(response, {PNG: lambda: scores.plot(model)})


@service.warm_up
def run_each_kernel(call: Call[Embedding]) -> None:
    """A sheet of 16 x 16 vertices is just large enough for the iterative solver."""
    x, y = np.divmod(np.arange(256), 16)
    corners = np.flatnonzero((x < 15) & (y < 15))[:, None]
    faces = np.vstack([corners + np.array([0, 16, 1]), corners + np.array([1, 16, 17])])
    sheet = Mesh(np.column_stack([x, y, np.sin(x * y)]), faces.astype(np.int32))
    description.describe(sheet, eigenpairs=8, context=True)
    outlines.cues_of(sheet)
    pictures.thumbnail(repair(sheet).surface, 16)


def _is_on_collection(request: pb.TrainRetrievalRequest | pb.EvaluateRetrievalRequest) -> bool:
    if bool(request.collection) == request.HasField("dataset"):
        raise InvalidInputError("give a dataset or a collection, and not both")
    return bool(request.collection)


def _indexer(call: Call[Embedding], reference: str) -> Indexer:
    version = call.registry.resolve(reference)
    return Indexer(str(version), call.registry.read(version))


def _plain(request: pb.AddMeshesRequest | pb.UpdateMeshRequest) -> dict[str, Any]:
    try:
        return MessageToDict(request.metadata)
    except ValueError as error:
        raise InvalidInputError("metadata: JSON has no infinity or NaN") from error


def _collection(name: str, state: State) -> pb.Collection:
    model = state.indexer.name if state.indexer else ""
    return pb.Collection(name=name, size=len(state.entries), model=model)


def _stored(key: str, entry: Entry) -> pb.StoredMesh:
    mesh = pb.StoredMesh(
        id=key, vertices=entry.vertices, faces=entry.faces, metadata=entry.metadata
    )
    mesh.added.FromMilliseconds(int(entry.added * 1000))
    return mesh
