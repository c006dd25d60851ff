"""SHREC'11 and the cat poses, from their compact copies in SHAPEWISE_DATASETS."""

import numpy as np

from benchmarks.data import dataset
from shapewise_core.media.meshes import Mesh

SHREC_CREDIT = (
    "SHREC'11 (Z. Lian et al., Shape Retrieval on Non-rigid 3D Watertight Meshes, 3DOR 2011), as "
    "simplified by R. Hanocka et al. (MeshCNN, 2019)"
)


def _arrays(name: str) -> dict[str, np.ndarray]:
    with np.load(dataset(name)) as file:
        return dict(file)


def shrec(*splits: str) -> list[tuple[str, Mesh]]:
    """The class and mesh of each shape in ``train`` (16 a class) or ``test`` (4)."""
    data = _arrays("shrec11_500/shrec11_500.npz")
    vertices = np.split(data["vertices"].astype(np.float64), data["vertex_offset"][1:-1])
    faces = np.split(data["faces"].astype(np.int32), data["face_offset"][1:-1])
    return [
        (str(data["label"][index]), Mesh(vertices[index], faces[index]))
        for split in splits
        for index in np.flatnonzero(data["split"] == split)
    ]


def cats() -> list[Mesh]:
    """Ten poses, the reference first. Vertex i is the same point in each."""
    data = _arrays("sumner_poses/cat.npz")
    return [
        Mesh(pose.astype(np.float64), data["faces"].astype(np.int32)) for pose in data["vertices"]
    ]
