// A mask in COCO's compressed run lengths, as an SVG path of one rectangle a column.

import { svg } from "../dom.js";

/** Five bits to a letter. From the fourth on, each length is told against the one two before. */
function runLengths(text) {
  const lengths = [];
  let [value, shift] = [0, 0];
  for (const letter of text) {
    const code = letter.charCodeAt(0) - 48;
    value += (code & 31) * 2 ** shift;
    shift += 5;
    if (code & 32) continue;
    if (code & 16) value -= 2 ** shift;
    lengths.push(value + (lengths.length > 2 ? lengths.at(-2) : 0));
    [value, shift] = [0, 0];
  }
  return lengths;
}

export function maskOf({ size: [height], counts }) {
  let [place, path] = [0, ""];
  runLengths(counts).forEach((length, index) => {
    const end = place + length;
    while (index % 2 && place < end) {
      const [x, y] = [Math.floor(place / height), place % height];
      const run = Math.min(end - place, height - y);
      path += `M${x} ${y}h1v${run}h-1z`;
      place += run;
    }
    place = end;
  });
  return svg("path", { class: "mask", d: path });
}
