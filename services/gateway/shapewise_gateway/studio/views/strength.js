// A strength map over its photo, with a threshold.

import { pngOf } from "../blobs.js";
import { h, slider } from "../dom.js";
import { fader, stage } from "./stage.js";

const LONGEST_SIDE = 1200;
const INK = [255, 230, 0];
const BAND_ROWS = 256;

/** The greatest value in each block of pixels. Averaging would lose a large map's thin lines. */
function pooled(bitmap, block) {
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side / block));
  const values = new Uint8Array(width * height);
  const band = new OffscreenCanvas(bitmap.width, BAND_ROWS).getContext("2d", {
    willReadFrequently: true,
  });
  for (let top = 0; top < bitmap.height; top += BAND_ROWS) {
    const rows = Math.min(BAND_ROWS, bitmap.height - top);
    band.drawImage(bitmap, 0, -top);
    const { data, width: columns } = band.getImageData(0, 0, bitmap.width, rows);
    for (let y = 0; y < rows; y++) {
      const start = Math.floor((top + y) / block) * width;
      for (let x = 0; x < columns; x++) {
        const index = start + Math.floor(x / block);
        values[index] = Math.max(values[index], data[4 * (y * columns + x)]);
      }
    }
  }
  return { width, height, values };
}

export async function strengthView(answer, photo) {
  const bitmap = await createImageBitmap(pngOf(answer.strength));
  const block = Math.ceil(Math.max(bitmap.width, bitmap.height) / LONGEST_SIDE);
  const { width, height, values } = pooled(bitmap, block);
  const canvas = h("canvas", { width, height });
  const lines = new ImageData(width, height);
  values.forEach((_, index) => lines.data.set(INK, 4 * index));
  const draw = (threshold) => {
    const least = Math.max(1, threshold * 255);
    values.forEach((value, index) => (lines.data[4 * index + 3] = value < least ? 0 : 96 + value));
    canvas.getContext("2d").putImageData(lines, 0, 0);
  };
  const threshold = slider("Threshold", { value: 0.25 }, draw);
  return stage(answer, [photo, canvas], threshold, fader("Photo", photo, 0.55));
}
