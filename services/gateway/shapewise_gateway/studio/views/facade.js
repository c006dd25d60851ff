// A facade's labels and elements over its photo.

import { pictureOf, pngOf } from "../blobs.js";
import { h, svg, words } from "../dom.js";
import { fader, stage, vectors } from "./stage.js";

export function swatch({ name, colour }) {
  const patch = h("span", { class: "swatch" });
  patch.style.background = colour;
  return [patch, words(name)];
}

function outline({ label, corners, floor, column }) {
  const place = [floor !== null && `floor ${floor}`, column !== null && `column ${column}`];
  const title = [words(label), ...place].filter(Boolean).join(", ");
  return svg("polygon", { class: "element", points: corners.join(" ") }, svg("title", {}, title));
}

export async function facadeView(answer, photo) {
  const labels = await pictureOf(pngOf(answer.labels));
  const outlines = vectors(answer, answer.elements.map(outline));
  return [
    answer.notes.map((note) => h("p", { class: "note" }, note)),
    stage(
      answer,
      [photo, labels, outlines],
      fader("Labels", labels, photo ? 0.4 : 1),
      fader("Outlines", outlines, 1),
    ),
    h(
      "div",
      { class: "buttons hint" },
      answer.classes.map((each) => h("span", {}, swatch(each))),
    ),
  ];
}
