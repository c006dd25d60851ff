import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapewise_core.media.meshes import Mesh
from shapewise_mesh_retrieval import transformations
from shapewise_mesh_retrieval.correspondence import correspond
from shapewise_mesh_retrieval.fast_marching import disc_means, geodesic_distances
from shapewise_mesh_retrieval.rays import polar_samples
from shapewise_mesh_retrieval.remeshing import refined
from shapewise_mesh_retrieval.shape_context import shape_context
from shapewise_mesh_retrieval.surface import Surface
from support.solids import creature, sheet, shuffled, sphere

CENTRE = 15 * 30 + 15


def surface_of(mesh):
    return Surface(mesh.vertices, mesh.faces)


def folded_sheet():
    """A sheet with a sharp crease, and each vertex's place on the flat one."""
    flat = sheet()
    x, y, _ = flat.vertices.T
    return Surface(
        np.column_stack([np.minimum(x, 17), y, np.maximum(x - 17, 0)]), flat.faces
    ), flat.vertices


def test_marching_crosses_a_crease_as_if_it_were_flat():
    surface, flat = folded_sheet()
    expected = np.linalg.norm(flat - flat[CENTRE], axis=1)
    np.testing.assert_allclose(geodesic_distances(surface, CENTRE), expected, rtol=1e-6)


def test_marching_on_a_sphere():
    surface = surface_of(sphere(4))
    expected = np.arccos(np.clip(surface.vertices @ surface.vertices[7], -1, 1))
    np.testing.assert_allclose(geodesic_distances(surface, 7), expected, rtol=0.015)


def test_disc_means_against_a_plain_sum():
    surface, flat = folded_sheet()
    field = np.random.default_rng(0).random((len(flat), 2), np.float32)
    means = disc_means(surface, field, np.array([1.5, 4.0]))
    for ring, radius in enumerate([1.5, 4.0]):
        shares = np.maximum(1 - np.square(flat - flat[CENTRE]).sum(axis=1) / radius**2, 0) ** 2
        expected = np.average(field, axis=0, weights=shares * surface.vertex_areas)
        np.testing.assert_allclose(means[CENTRE, ring], expected, rtol=1e-4)


@pytest.mark.parametrize("flipped", [False, True])
def test_rays_run_straight_across_a_crease_at_equal_angles(flipped):
    surface, flat = folded_sheet()
    if flipped:
        surface.faces[::3] = surface.faces[::3, ::-1]
    radii = np.array([0.3, 9.0])
    fields = np.repeat(flat[:, None, :2], 2, axis=1).astype(np.float32)
    reached = (polar_samples(surface, fields, radii, 12)[CENTRE] - flat[CENTRE, :2]) @ [1, 1j]
    np.testing.assert_allclose(np.abs(reached), np.repeat(radii[:, None], 12, 1), atol=1e-4)
    np.testing.assert_allclose(
        np.abs(np.angle(reached[:, 1:] / reached[:, :-1])), np.pi / 6, atol=1e-3
    )


def test_rays_stop_at_a_boundary():
    surface, flat = folded_sheet()
    reached = polar_samples(surface, flat[:, None, :2].astype(np.float32), np.array([99.0]), 12)
    assert np.abs(reached - 14.5).max(axis=-1) == pytest.approx(14.5, abs=1e-3)


def test_the_context_ignores_where_rays_start_and_only_its_handedness_sees_a_mirror():
    mesh = creature(0, 4)
    field = mesh.vertices.astype(np.float32)
    mirrored = Surface(mesh.vertices * (-1, 1, 1), mesh.faces[::-1, ::-1].copy())
    first, second = shape_context(surface_of(mesh), field), shape_context(mirrored, field)
    assert np.abs(first.descriptors() - second.descriptors()).mean() < 0.003
    assert np.corrcoef(first.handedness().ravel(), second.handedness().ravel())[0, 1] < -0.99


def test_refining_keeps_the_surface_closed_and_its_area():
    coarse = surface_of(creature(0, 1))
    fine = refined(coarse, 0.2, most_vertices=10_000)
    assert np.linalg.norm(fine.sides, axis=2).max() < 0.2002
    assert (fine.edges[2] == 2).all()
    assert fine.face_areas.sum() == pytest.approx(coarse.face_areas.sum())


@pytest.mark.parametrize("refine", [True, False])
def test_two_poses_correspond(refine):
    mesh = creature(3, 4)
    bent = transformations.bend(surface_of(mesh), 0.3, np.random.default_rng(0))
    other, place = shuffled(Mesh(Rotation.random(rng=0).apply(bent.vertices) * 40, bent.faces))
    errors = other.vertices[correspond(mesh, other, refine=refine)] - other.vertices[place]
    assert np.median(np.linalg.norm(errors, axis=1)) / 40 < 0.1
