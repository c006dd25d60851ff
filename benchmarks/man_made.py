"""Families of furniture, vessels and machine parts, generated as CAD tools write them.

Each is a heap of unwelded primitives with long thin triangles. Members of a family differ in
proportions, parts and trim, and every one has its own rotation and unit.
"""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from shapewise_core.media.meshes import Mesh

TAU = 2 * np.pi


class Workshop:
    """A method named for a family makes the parts of its next member. z is up."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._u, self._n = random.uniform, random.integers

    def make(self, family: str) -> trimesh.Trimesh:
        """The next member, with modellers' habits: trim, sheets for boards, no hidden faces."""
        parts = getattr(self, family)()
        whole = trimesh.util.concatenate(parts)
        if self._maybe(0.3):
            for part in parts:
                if len(part.faces) == 12 and part.extents.min() < 0.15 * whole.scale / 2:
                    part.update_faces(part.face_normals[:, part.extents.argmin()] > 0.5)
        for at in whole.vertices[self._n(len(whole.vertices), size=self._n(0, 7))]:
            size = whole.scale * self._u(0.02, 0.15, 3)
            parts.append(
                self._box(size, at) if self._maybe() else self._rod(at, at + size, size[0] / 3)
            )
        whole = trimesh.util.concatenate(parts)
        if self._maybe(0.3):
            whole.update_faces(whole.face_normals[:, 2] > -0.99)
        return whole.apply_scale(np.exp(self._u(-0.2, 0.2, 3)))

    def _maybe(self, chance=0.5):
        return self._random.random() < chance

    def _box(self, size, at=(0, 0, 0)):
        return trimesh.creation.box(size).apply_translation(at)

    def _rod(self, start, end, radius, square=False):
        sections = 4 if square else int(self._n(8, 20))
        return trimesh.creation.cylinder(radius, segment=[start, end], sections=sections)

    def _lathe(self, profile, sections=None):
        return trimesh.creation.revolve(
            np.array(profile), sections=sections or int(self._n(14, 32))
        )

    def _ring(self, radius, thickness, at=(0, 0, 0), upright=False):
        ring = trimesh.creation.torus(radius, thickness, 16, 8)
        ring.vertices = ring.vertices[:, [0, 2, 1] if upright else [0, 1, 2]] + at
        return ring

    def _shell(self, outside, wall):
        inside = [(max(r - wall, 0.01), max(z, wall)) for r, z in outside[::-1]]
        return self._lathe([(0, 0), *outside, *inside, (0, wall)])

    def _legs(self, width, depth, height):
        radius, square, splay = self._u(0.025, 0.06), self._maybe(), self._u(0.85, 1.1)
        corners = [(x * width / 2, y * depth / 2) for x in (-1, 1) for y in (-1, 1)]
        return [
            self._rod((x * splay, y * splay, 0), (x * 0.85, y * 0.85, height), radius, square)
            for x, y in corners
        ]

    def chair(self):
        w, d, h, back = self._u(0.8, 1.2), self._u(0.8, 1.1), self._u(0.7, 1.1), self._u(0.7, 1.4)
        parts = [self._box((w, d, self._u(0.05, 0.2)), (0, 0, h)), *self._legs(w, d, h)]
        if self._maybe():
            parts.append(self._box((w, self._u(0.05, 0.15), back), (0, d / 2, h + back / 2)))
        else:
            slats = np.linspace(-w / 2, w / 2, self._n(2, 6))
            parts += [self._rod((x, d / 2, h), (x, d / 2, h + back), 0.04) for x in slats]
            parts.append(self._box((w, 0.06, self._u(0.1, 0.4)), (0, d / 2, h + back)))
        if self._maybe(0.3):
            parts += [self._box((0.08, d, 0.05), (x, 0, h + 0.4)) for x in (-w / 2, w / 2)]
        return parts

    def table(self):
        w, d, h = self._u(1.2, 2.6), self._u(0.9, 1.4), self._u(0.6, 1.2)
        shelf = [self._box((w * 0.8, d * 0.8, 0.04), (0, 0, h / 3))] * self._maybe(0.25)
        return [self._box((w, d, self._u(0.04, 0.14)), (0, 0, h)), *self._legs(w, d, h), *shelf]

    def stool(self):
        r, h, turns = self._u(0.35, 0.6), self._u(0.8, 1.6), np.linspace(0, TAU, self._n(4, 6))[1:]
        feet = [np.array([np.cos(a), np.sin(a), 0]) * r for a in turns]
        legs = [self._rod(foot * 1.1, foot * 0.7 + (0, 0, h), 0.04) for foot in feet]
        rung = [self._ring(r * 0.95, 0.025, (0, 0, h / 3))] * self._maybe()
        return [self._rod((0, 0, h), (0, 0, h + self._u(0.05, 0.2)), r), *legs, *rung]

    def shelf(self):
        w, d, h = self._u(0.8, 2), self._u(0.3, 0.5), self._u(1.2, 2.2)
        boards = [self._box((w, d, 0.04), (0, 0, z)) for z in np.linspace(0, h, self._n(3, 7))]
        sides = [self._box((0.04, d, h), (x, 0, h / 2)) for x in (-w / 2, w / 2)]
        return boards + sides + [self._box((w, 0.02, h), (0, d / 2, h / 2))] * self._maybe()

    def sofa(self):
        w, d, seat, back = self._u(1.5, 2.8), self._u(0.8, 1), self._u(0.3, 0.5), self._u(0.7, 1.1)
        arm = (self._u(0.1, 0.3), d, self._u(0.5, 0.75))
        arms = [self._box(arm, (x, 0, arm[2] / 2)) for x in (-w / 2, w / 2)] * self._maybe(0.8)
        rest = self._box((w, self._u(0.15, 0.3), back), (0, d / 2, back / 2))
        return [self._box((w, d, seat), (0, 0, seat / 2)), rest, *arms]

    def lamp(self):
        h, r, shade = self._u(0.8, 2), self._u(0.3, 0.6), self._u(0.3, 0.6)
        base = self._rod((0, 0, 0), (0, 0, self._u(0.04, 0.15)), self._u(0.2, 0.4))
        hood = self._lathe([(r, h - shade / 2), (r * self._u(0.3, 1), h + shade / 2)])
        return [base, self._rod((0, 0, 0), (0, 0, h), self._u(0.02, 0.07)), hood]

    def cup(self):
        r, h = self._u(0.35, 0.55), self._u(0.7, 1.3)
        body = self._shell([(r * self._u(0.6, 1), 0), (r, h / 2), (r * self._u(1, 1.15), h)], 0.04)
        grip = h * self._u(0.2, 0.33)
        return [body] + [self._ring(grip, 0.045, (r + grip * 0.8, 0, h / 2), True)] * self._maybe(
            0.8
        )

    def bowl(self):
        h = self._u(0.4, 0.9)
        wall = [(self._u(0.3, 0.6), 0), (self._u(0.8, 0.95), h / 2), (1, h)]
        return [self._shell(wall, self._u(0.03, 0.08))]

    def bottle(self):
        r, h, neck = self._u(0.25, 0.45), self._u(0.9, 1.6), self._u(0.08, 0.14)
        top = h + (shoulder := self._u(0.1, 0.5)) + self._u(0.15, 0.6)
        return [self._lathe([(0, 0), (r, 0), (r, h), (neck, h + shoulder), (neck, top), (0, top)])]

    def vase(self):
        radii = self._u(0.15, 0.3), self._u(0.35, 0.6), self._u(0.35, 0.6), self._u(0.12, 0.25)
        heights = np.linspace(0, self._u(1.1, 1.8), 5)
        return [self._shell(list(zip((*radii, self._u(0.2, 0.35)), heights, strict=True)), 0.03)]

    def goblet(self):
        stem, r, h = self._u(0.4, 0.9), self._u(0.3, 0.5), self._u(0.5, 0.9)
        cup = self._shell([(0.08, 0), (r, h / 2), (r * self._u(0.8, 1.15), h)], 0.02)
        foot = self._lathe([(0, 0), (self._u(0.25, 0.4), 0), (0.04, 0.08), (0.04, stem), (0, stem)])
        return [cup.apply_translation((0, 0, stem)), foot]

    def gear(self):
        h, bore, teeth = self._u(0.15, 0.5), self._u(0.15, 0.45), self._n(8, 24)
        parts = [self._lathe([(bore, 0), (1, 0), (1, h), (bore, h), (bore, 0)])]
        for angle in np.arange(teeth) * TAU / teeth:
            tooth = self._box((4 / teeth, 3 / teeth, h), (1 + 1.5 / teeth, 0, h / 2))
            tooth.vertices = Rotation.from_rotvec([0, 0, angle]).apply(tooth.vertices)
            parts.append(tooth)
        return parts

    def bolt(self):
        r, head = self._u(0.12, 0.22), self._u(0.15, 0.3)
        cap = self._lathe([(0, 0), (r * 1.8, 0), (r * 1.8, head), (0, head)], self._maybe() * 6)
        return [cap, self._rod((0, 0, 0), (0, 0, -self._u(0.6, 2)), r)]

    def nut(self):
        bore, h = self._u(0.45, 0.65), self._u(0.5, 1)
        return [self._lathe([(bore, 0), (1, 0), (1, h), (bore, h), (bore, 0)], 6)]

    def flange(self):
        bore, plate, h = self._u(0.25, 0.5), self._u(0.08, 0.2), self._u(0.4, 1)
        hub = bore + self._u(0.08, 0.2)
        outline = [(bore, 0), (1, 0), (1, plate), (hub, plate), (hub, h), (bore, h), (bore, 0)]
        return [self._lathe(outline)]

    def bracket(self):
        a, b, w, t = self._u(0.7, 1.5), self._u(0.7, 1.5), self._u(0.4, 1.2), self._u(0.05, 0.15)
        brace = [self._rod((a * 0.6, 0, 0), (0, 0, b * 0.6), t / 2, True)] * self._maybe(0.3)
        return [self._box((a, w, t), (a / 2, 0, 0)), self._box((t, w, b), (0, 0, b / 2)), *brace]

    def hammer(self):
        length, head = self._u(1.5, 2.6), self._u(0.3, 0.55)
        ends = (-head, 0, length), (head * self._u(0.7, 1.3), 0, length)
        handle = self._rod((0, 0, 0), (0, 0, length), self._u(0.06, 0.1))
        return [handle, self._rod(*ends, self._u(0.12, 0.22), self._maybe())]

    def aeroplane(self):
        r, span, chord = self._u(0.1, 0.2), self._u(1.5, 2.8), self._u(0.25, 0.55)
        body = self._lathe([(0, -1.2), (r / 2, -1), (r, -0.2), (r, 0.8), (0, 1.2)])
        wing = self._box((span, 0.04, chord), (0, 0, self._u(0, 0.4)))
        tail = self._box((span / 3, 0.03, 0.2), (0, 0, -1.05))
        engines = [self._rod((x, -0.1, 0), (x, -0.1, 0.5), 0.07) for x in (-span / 5, span / 5)]
        fin = self._box((0.03, 0.4, 0.25), (0, 0.2, -1.05))
        return [body, wing, tail, fin, *engines * self._maybe()]

    def wheel(self):
        turns = np.linspace(0, TAU, self._n(4, 10))[1:]
        spokes = [self._rod((0, 0, 0), (np.cos(a), np.sin(a), 0), 0.04) for a in turns]
        hub = self._rod((0, 0, -0.12), (0, 0, 0.12), self._u(0.1, 0.25))
        return [self._ring(1, self._u(0.06, 0.2)), hub, *spokes]

    def cabinet(self):
        w, d, h = self._u(0.8, 1.8), self._u(0.45, 0.8), self._u(0.8, 1.8)
        rows = np.linspace(0, h, self._n(3, 7))
        fronts = [
            self._box((w * 0.9, 0.03, rows[1] * 0.8), (0, -d / 2, z + rows[1] / 2))
            for z in rows[:-1]
        ]
        return [self._box((w, d, h), (0, 0, h / 2)), *fronts * self._maybe(0.7)]


TRAINING = (
    "aeroplane",
    "bottle",
    "bowl",
    "cabinet",
    "flange",
    "goblet",
    "hammer",
    "shelf",
    "table",
    "wheel",
)
HELD_OUT = ("bolt", "bracket", "chair", "cup", "gear", "lamp", "nut", "sofa", "stool", "vase")


def shapes(families: tuple[str, ...], each: int, seed: int) -> list[tuple[str, Mesh]]:
    random = np.random.default_rng(seed)
    made = []
    for family in families:
        for _ in range(each):
            heap = Workshop(random).make(family)
            vertices = Rotation.random(rng=random).apply(heap.vertices) * 10 ** random.uniform(
                -1, 3
            )
            made.append((family, Mesh(vertices, np.asarray(heap.faces, np.int32))))
    return made
