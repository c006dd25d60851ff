"""A descriptor for each vertex of a mesh, however dirty or large."""

from dataclasses import dataclass
from typing import Literal

from shapewise_core.arrays import Doubles, Floats
from shapewise_core.compute import progress
from shapewise_core.errors import InvalidInputError
from shapewise_core.media.meshes import Mesh
from shapewise_core.settings import check_limit
from shapewise_mesh_retrieval import signatures
from shapewise_mesh_retrieval.laplacian import laplace_beltrami
from shapewise_mesh_retrieval.remeshing import nearest_vertices, simplified
from shapewise_mesh_retrieval.shape_context import RADIUS, shape_context
from shapewise_mesh_retrieval.spectrum import spectrum_of
from shapewise_mesh_retrieval.surface import Repairs, repair

Kind = Literal["hks", "sihks", "wks"]

EIGENPAIRS = 100
_MOST_ENTRIES = 15_000_000  # Vertices times eigenpairs, which bounds the solver's memory.
_MOST_FOR_CONTEXT = 12_000  # Its cost grows with the square of the vertices.


@dataclass(frozen=True)
class Description:
    """The descriptors of one mesh."""

    descriptors: Floats
    """(N, D), in the order of the mesh's own vertices."""
    eigenvalues: Doubles
    """In the mesh's own unit."""
    repairs: Repairs
    working_vertices: int
    """Fewer than the distinct vertices if it was simplified. Each then takes its nearest's."""


def describe(
    mesh: Mesh,
    *,
    kind: Kind = "sihks",
    eigenpairs: int = EIGENPAIRS,
    context: bool = False,
    radius: float = RADIUS,
) -> Description:
    """HKS, scale-invariant HKS or WKS; with `context`, the intrinsic shape context over it.

    `radius` is the context's, as a share of the square root of the area. No descriptor depends on
    the mesh's unit, since each is measured on the shape scaled to unit area.
    """
    repaired = repair(mesh)
    if context and repaired.surface.is_cloud:
        raise InvalidInputError("a shape context needs faces, and this is a point cloud")
    most = _MOST_FOR_CONTEXT if context else _MOST_ENTRIES // max(eigenpairs, EIGENPAIRS)
    surface = simplified(repaired.surface, most)
    with progress.portion(0.1, 0.5 if context else 0.95):
        spectrum = spectrum_of(laplace_beltrami(surface), eigenpairs)
    if kind == "sihks":
        descriptors = signatures.sihks(spectrum)
    else:
        descriptors = {"hks": signatures.hks, "wks": signatures.wks}[kind](spectrum, eigenpairs)
    if context:
        if surface.is_cloud:
            raise InvalidInputError("a shape context needs a surface, and these faces are loose")
        descriptors = shape_context(surface, descriptors, radius=radius).descriptors()
    size = len(mesh.vertices) * descriptors[0].nbytes
    check_limit("max_answer_bytes", size, "the descriptors would take {} bytes")
    return Description(
        descriptors[nearest_vertices(repaired.surface, surface)[repaired.of_input]],
        spectrum.values / (spectrum.area * repaired.unit**2),
        repaired.repairs,
        len(surface.vertices),
    )
