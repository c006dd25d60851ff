import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, sparse
from scipy.spatial.transform import Rotation

from shapewise_core.errors import InvalidInputError
from shapewise_core.media.meshes import Mesh, read_mesh
from shapewise_mesh_retrieval import description, lanczos, signatures, spectrum
from shapewise_mesh_retrieval.description import describe
from shapewise_mesh_retrieval.laplacian import Laplacian, laplace_beltrami
from shapewise_mesh_retrieval.spectrum import Spectrum, spectrum_of
from shapewise_mesh_retrieval.surface import Repairs, repair
from support.solids import creature, exported, shuffled, sphere

KINDS = ["hks", "sihks", "wks"]


def exact_values(operator, count):
    stiffness, mass = operator.stiffness.toarray(), np.diag(operator.mass / operator.mass.sum())
    return linalg.eigh(stiffness, mass, eigvals_only=True, subset_by_index=(0, count - 1))


def assert_close(found, expected, share):
    assert np.abs(found - expected).max() < share * np.abs(expected).max()


class TestSpectrum:
    @pytest.mark.parametrize(("subdivisions", "count"), [(1, 100), (2, 30), (3, 4), (3, 100)])
    def test_against_a_dense_solver(self, subdivisions, count):
        operator = laplace_beltrami(repair(creature(1, subdivisions)).surface)
        found = spectrum_of(operator, count)
        count = len(found.values)
        np.testing.assert_allclose(found.values[1:], exact_values(operator, count)[1:], rtol=1e-4)
        gram = found.functions.T @ (found.functions * found.mass[:, None])
        np.testing.assert_allclose(gram, np.eye(count), atol=1e-4)

    def test_a_sphere_has_each_eigenvalue_as_often_as_it_should(self):
        degrees = np.sqrt(np.arange(121)).astype(int)
        found = describe(sphere(5), eigenpairs=121)
        np.testing.assert_allclose(found.eigenvalues, degrees * (degrees + 1), rtol=0.02, atol=1e-9)
        assert np.ptp(found.descriptors, axis=0).max() < 0.03 * found.descriptors.max()

    def test_an_eigenvalue_repeated_more_often_than_a_block_is_wide(self):
        """Twenty equal chains from one hub have each eigenvalue of a chain nineteen times."""
        links = np.arange(1, 801)
        inner = np.where(links % 40 == 1, 0, links - 1)
        star = sparse.csc_array((np.ones(800), (links, inner)), shape=(801, 801))
        operator = Laplacian(
            sparse.csc_array(sparse.csgraph.laplacian(star + star.T)), np.ones(801)
        )
        expected = exact_values(operator, 45)
        assert expected[19] == pytest.approx(expected[1], rel=1e-3)
        np.testing.assert_allclose(spectrum_of(operator, 45).values[1:], expected[1:], rtol=1e-4)

    def test_what_has_not_converged_is_not_returned(self, monkeypatch):
        operator = laplace_beltrami(repair(creature()).surface)
        monkeypatch.setattr(lanczos, "RESIDUAL", 0)
        with pytest.raises(lanczos.NotConvergedError):
            lanczos.block_lanczos(lanczos.ShiftedInverse.of(operator, 1), 20, 16)
        values = spectrum_of(operator, 20).values
        np.testing.assert_allclose(values[1:], exact_values(operator, 20)[1:], rtol=1e-6)

    def test_a_sound_mesh_never_needs_the_slow_solver(self, monkeypatch):
        monkeypatch.setattr(spectrum, "eigsh", None)
        assert len(describe(creature(2, 4)).eigenvalues) == 100


def test_sihks_is_invariant_to_scale_by_itself():
    found = spectrum_of(laplace_beltrami(repair(creature()).surface), 50)
    grown = Spectrum(found.values / 9, found.functions / 3, found.mass * 9, 9)
    assert_close(signatures.sihks(grown), signatures.sihks(found), 0.03)


@settings(max_examples=8)
@given(st.integers(0, 99), st.sampled_from(KINDS), st.floats(-6, 6))
def test_unit_placement_and_vertex_order_change_nothing(seed, kind, exponent):
    mesh, unit = creature(seed), 10.0**exponent
    moved, place = shuffled(
        Mesh((Rotation.random(rng=seed).apply(mesh.vertices) + 500) * unit, mesh.faces)
    )
    first, second = (describe(one, kind=kind, eigenpairs=40) for one in (mesh, moved))
    assert_close(second.descriptors[place], first.descriptors, 5e-3)
    np.testing.assert_allclose(second.eigenvalues * unit**2, first.eigenvalues, rtol=1e-4)


@pytest.mark.parametrize("kind", ["obj", "off", "ply", "glb", "stl"])
def test_each_format_gives_the_same_result(kind):
    mesh = creature()
    read = read_mesh(exported(mesh, kind))
    assert_close(
        describe(read).descriptors[read.faces], describe(mesh).descriptors[mesh.faces], 2e-3
    )


def test_dirt_is_repaired_and_reported():
    mesh = creature()
    count, (a, b, c) = len(mesh.vertices), mesh.faces[0]
    extra = [mesh.vertices[a] + 1e-8, [50, 0, 0], [np.nan, 0, 0]]
    faces = [[count, b, c], *mesh.faces[1:], mesh.faces[5][::-1], [a, a, b], [a, b, count + 2]]
    found = describe(Mesh(np.vstack([mesh.vertices, extra]), np.array(faces, np.int32)))
    assert found.repairs == Repairs(1, duplicate_vertices=1, unused_vertices=1, removed_faces=3)
    assert_close(found.descriptors[:count], describe(mesh).descriptors, 2e-3)
    assert (found.descriptors[count] == found.descriptors[a]).all()


def test_flat_faces_and_fins_are_borne():
    mesh = creature()
    count, (a, b, _) = len(mesh.vertices), mesh.faces[0]
    extra = [mesh.vertices[[a, b]].mean(axis=0), mesh.vertices[a] * 1.01]
    faces = np.vstack([mesh.faces, [[a, b, count], [a, b, count + 1]]], dtype=np.int32)
    found = describe(Mesh(np.vstack([mesh.vertices, extra]), faces), context=True)
    assert (found.repairs.flat_faces, found.repairs.non_manifold_edges) == (1, 1)
    assert np.isfinite(found.descriptors).all()
    np.testing.assert_allclose(found.eigenvalues[:9], describe(mesh).eigenvalues[:9], rtol=0.05)


def test_many_components_spend_one_eigenvalue_on_zero():
    ball, places = sphere(0), np.random.default_rng(0).uniform(0, 30, (150, 1, 3))
    faces = ball.faces + 12 * np.arange(150, dtype=np.int32)[:, None, None]
    found = describe(Mesh((ball.vertices + places).reshape(-1, 3), faces.reshape(-1, 3)))
    assert found.repairs.components == 150
    assert found.eigenvalues[1] > 1e-6


def test_a_point_cloud_has_the_spectrum_of_its_surface():
    cloud = Mesh(sphere(4).vertices, np.zeros((0, 3), np.int32))
    np.testing.assert_allclose(describe(cloud).eigenvalues[1:9], [2] * 3 + [6] * 5, rtol=0.03)
    with pytest.raises(InvalidInputError, match="point cloud"):
        describe(cloud, context=True)


def test_a_huge_mesh_is_simplified_and_answered_in_full(monkeypatch):
    mesh = creature(0, 5)
    exact = describe(mesh, kind="hks", eigenpairs=20)
    monkeypatch.setattr(description, "_MOST_ENTRIES", 200_000)
    found = describe(mesh, kind="hks", eigenpairs=20)
    assert found.working_vertices < 2500
    assert np.abs(found.descriptors - exact.descriptors).mean() < 0.02


@pytest.mark.parametrize(
    ("vertices", "faces"),
    [
        ([[0, 0, 0], [1, 1, 1], [2, 2, 2]], [[0, 1, 2]]),
        ([[1, 1, 1]] * 3, [[0, 1, 2]]),
        ([[np.nan] * 3] * 3, [[0, 1, 2]]),
        (np.eye(3) * 1e200, [[0, 1, 2]]),
        ([[1, 2, 3]] * 9, []),
        ([[x, 0, 0] for x in range(50)], []),
    ],
)
def test_what_is_no_surface_is_refused(vertices, faces):
    with pytest.raises(InvalidInputError):
        describe(Mesh(np.array(vertices, float), np.array(faces, np.int32).reshape(-1, 3)))
