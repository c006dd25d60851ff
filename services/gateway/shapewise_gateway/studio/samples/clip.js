// A sample clip, recorded from a canvas: someone doing pull-ups.

import { h } from "../dom.js";
import { walker } from "./street.js";

const [WIDTH, HEIGHT, FRAMES, RATE] = [320, 240, 40, 30];
const [BAR, TALL] = [28, 165];

function draw(pen, time) {
  pen.resetTransform();
  for (let row = 0; row < HEIGHT / 10; row++) {
    for (let column = -1; column < WIDTH / 24; column++) {
      pen.fillStyle = `hsl(30 18% ${70 + 6 * Math.sin(12.9 * row * row + 7.3 * column)}%)`;
      pen.fillRect(24 * column + 12 * (row % 2), 10 * row, 24, 10);
    }
  }
  pen.fillStyle = "#333";
  for (const box of [
    [90, BAR - 2, 140, 4],
    [88, BAR - 8, 5, HEIGHT],
    [227, BAR - 8, 5, HEIGHT],
  ])
    pen.fillRect(...box);
  const lift = (1 - Math.cos(Math.PI * time)) / 2;
  const grip = 1.14 - 0.26 * lift;
  pen.setTransform(TALL, 0, 0, TALL, WIDTH / 2, BAR + grip * TALL);
  const arm = { elbow: [0.15 + 0.08 * lift, -0.96 + 0.24 * lift], hand: [0.17, -grip] };
  walker(pen, { coat: "#8c2f39", trousers: "#23324d", skin: "#c68d63", stride: 0, arm });
}

export async function drawnClip() {
  const canvas = h("canvas", { width: WIDTH, height: HEIGHT });
  const pen = canvas.getContext("2d");
  const recorder = new MediaRecorder(canvas.captureStream());
  const recorded = new Promise(
    (resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)),
  );
  recorder.start();
  for (let frame = 0; frame < FRAMES; frame++) {
    draw(pen, frame / FRAMES);
    await new Promise((resolve) => setTimeout(resolve, 1000 / RATE));
  }
  recorder.stop();
  const blob = await recorded;
  return new File([blob], `pull-up.${blob.type.includes("mp4") ? "mp4" : "webm"}`, {
    type: blob.type,
  });
}
