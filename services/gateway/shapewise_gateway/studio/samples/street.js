// Sample pedestrians, drawn here so that no one's likeness is needed.

import { fileOf } from "../blobs.js";
import { h } from "../dom.js";

const [WIDTH, HEIGHT, HORIZON] = [720, 440, 130];

/** Someone one unit tall, standing at the origin. `stride` parts the legs, from 0 to 1. */
export function walker(pen, { coat, trousers, skin, stride, arm }) {
  const limb = (colour, width, ...points) => {
    Object.assign(pen, {
      strokeStyle: colour,
      lineWidth: width,
      lineCap: "round",
      lineJoin: "round",
    });
    pen.stroke(new Path2D(`M${points.join(" ")}`));
  };
  for (const side of [-1, 1]) {
    const foot = 0.05 * side + 0.1 * stride * side;
    limb(trousers, 0.085, [0.042 * side, -0.5], [(0.05 * side + foot) / 2, -0.27], [foot, -0.05]);
    limb("#1a1a1c", 0.045, [foot - 0.015, -0.02], [foot + 0.04, -0.02]);
  }
  limb(coat, 0.2, [0, -0.74], [0, -0.57]);
  for (const side of [-1, 1]) {
    const joints = arm ?? { elbow: [0.125, -0.65], hand: [0.13 + 0.04 * stride, -0.48] };
    const [elbow, hand] = [joints.elbow, joints.hand].map(([x, y]) => [x * side, y]);
    limb(skin, 0.045, elbow, hand);
    limb(coat, 0.06, [0.09 * side, -0.79], elbow);
  }
  limb(skin, 0.045, [0, -0.85], [0, -0.88]);
  limb("#2b211b", 0.112, [0, -0.945], [0, -0.935]);
  limb(skin, 0.092, [0.004, -0.925], [0.004, -0.905]);
}

const WALKERS = [
  { x: 470, feet: 300, coat: "#2f5d50", trousers: "#3a3f4a", skin: "#8d5b3c", stride: 0.6 },
  { x: 300, feet: 335, coat: "#8c2f39", trousers: "#23324d", skin: "#e0b090", stride: 0.1 },
  { x: 615, feet: 385, coat: "#3b4a7a", trousers: "#4a4036", skin: "#c68d63", stride: 0.9 },
  { x: 125, feet: 410, coat: "#a8742a", trousers: "#25272b", skin: "#6e4630", stride: 0.5 },
];

export function drawnStreet() {
  const canvas = h("canvas", { width: WIDTH, height: HEIGHT });
  const pen = canvas.getContext("2d");
  for (const [top, colour] of [
    [0, "#d9cfbd"],
    [HORIZON + 115, "#8f8a82"],
    [HORIZON + 125, "#b5b2ab"],
  ]) {
    pen.fillStyle = colour;
    pen.fillRect(0, top, WIDTH, HEIGHT);
  }
  pen.fillStyle = "#9fb0bb";
  for (let x = 25; x < WIDTH; x += 140) pen.fillRect(x, 20, 100, 60);
  for (const { x, feet, ...looks } of WALKERS) {
    const height = (feet - HORIZON) * 1.08;
    pen.setTransform(height, 0, 0, height, x, feet);
    pen.fillStyle = "#0002";
    pen.beginPath();
    pen.ellipse(0.03, 0, 0.22, 0.025, 0, 0, 2 * Math.PI);
    pen.fill();
    walker(pen, looks);
  }
  return fileOf(canvas, "street.png");
}
