// Sample meshes: a few species, each a set of rounded limbs that can take any pose.

const CELL = 0.045;
const REACH = 1.6;
const BLEND = 0.035;

const around = (count, make) =>
  Array.from({ length: count }, (_, index) => make((2 * Math.PI * index) / count, index));
const limb = (from, direction, length, radius, tip = radius * 0.7) => ({
  from,
  direction,
  length,
  radius,
  tip,
});
const both = (make) => [make(1), make(-1)];

const SPECIES = {
  dog: [
    limb([-0.4, 0, 0], [1, 0, 0], 0.8, 0.2, 0.23),
    ...[-0.4, 0.4].flatMap((x) =>
      both((side) => limb([x, -0.1, 0.14 * side], [0, -1, 0.2 * side], 0.65, 0.09)),
    ),
    limb([0.45, 0.1, 0], [0.8, 0.9, 0], 0.45, 0.12, 0.17),
    limb([-0.55, 0.1, 0], [-1, 0.7, 0], 0.5, 0.06),
  ],
  figure: [
    limb([0, -0.15, 0], [0, 1, 0], 0.55, 0.17, 0.19),
    limb([0, 0.55, 0], [0, 1, 0], 0.25, 0.06, 0.15),
    ...both((side) => limb([0.15 * side, 0.45, 0], [side, -0.15, 0], 0.75, 0.075)),
    ...both((side) => limb([0.1 * side, -0.2, 0], [0.35 * side, -1, 0], 0.9, 0.11)),
  ],
  starfish: around(5, (angle) =>
    limb([0, 0, 0], [Math.sin(angle), Math.cos(angle), 0], 1, 0.2, 0.06),
  ),
  octopus: [
    limb([0, 0.1, 0], [0, 1, 0], 0.35, 0.26, 0.36),
    ...around(8, (angle) =>
      limb([0, 0, 0], [Math.sin(angle), -0.5, Math.cos(angle)], 1.1, 0.09, 0.05),
    ),
  ],
};

export const SPECIES_NAMES = Object.keys(SPECIES);

/** Balls along each limb, as [x, y, z, radius]. All but the first limb curl by the pose. */
function balls(species, pose) {
  return SPECIES[species].flatMap(({ from, direction, length, radius, tip }, index) => {
    const curl = [1, 2, 3].map((axis) =>
      index ? 0.055 * Math.sin(pose * (2.1 + index) + index * axis * 1.7) : 0,
    );
    let [point, heading] = [from, direction];
    return Array.from({ length: 21 }, (_, step) => {
      const ball = [...point, radius + ((tip - radius) * step) / 20];
      const norm = Math.hypot(...heading);
      heading = heading.map((value, axis) => value / norm + curl[axis]);
      point = point.map((value, axis) => value + (heading[axis] * length) / 20);
      return ball;
    });
  });
}

/** An OBJ file, by surface nets: a vertex in each cell that the surface crosses. */
export function creature(species, pose) {
  const side = Math.ceil((2 * REACH) / CELL);
  const strides = [1, side, side * side];
  const field = new Float32Array(side ** 3).fill(-1); // Positive inside.
  for (const [x, y, z, radius] of balls(species, pose)) {
    const span = (centre) => {
      const first = Math.floor((centre + REACH - radius - 4 * BLEND) / CELL);
      return Array.from(
        { length: Math.ceil((2 * radius + 8 * BLEND) / CELL) + 1 },
        (_, step) => first + step,
      );
    };
    for (const k of span(z))
      for (const j of span(y))
        for (const i of span(x)) {
          const distance = Math.hypot(
            i * CELL - REACH - x,
            j * CELL - REACH - y,
            k * CELL - REACH - z,
          );
          field[i + side * (j + side * k)] += Math.exp((radius - distance) / BLEND) / 5;
        }
  }
  const crossings = new Map(); // By cell.
  const quads = [];
  field.forEach((value, index) => {
    strides.forEach((stride, axis) => {
      const next = field[index + stride] ?? -1;
      if (value > 0 === next > 0) return;
      const [here, there] = [value, next].map(Math.log1p);
      const point = strides.map((each) => Math.floor(index / each) % side);
      point[axis] += here / (here - there);
      const [u, v] = [strides[(axis + 1) % 3], strides[(axis + 2) % 3]];
      const cells = [index - u - v, index - v, index, index - u];
      for (const cell of cells) crossings.set(cell, [...(crossings.get(cell) ?? []), point]);
      quads.push(value > 0 ? cells : cells.reverse());
    });
  });
  const numbers = new Map([...crossings.keys()].map((cell, index) => [cell, index + 1]));
  const mean = (points, axis) =>
    points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  const lines = [
    ...[...crossings.values()].map(
      (points) =>
        `v ${[0, 1, 2].map((axis) => (mean(points, axis) * CELL - REACH).toFixed(4)).join(" ")}\n`,
    ),
    ...quads.map((cells) => `f ${cells.map((cell) => numbers.get(cell)).join(" ")}\n`),
  ];
  return new File(lines, `${species}-${pose}.obj`);
}
