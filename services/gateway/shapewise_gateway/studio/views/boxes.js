// Detections with their parts, down to a chosen score.

import { h, number, slider, svg } from "../dom.js";
import { maskOf } from "./masks.js";
import { contoursOf } from "./tree.js";
import { boxOf, colourOf, fader, stage, vectors } from "./stage.js";

/** The detections' parse trees as one list, as `treeView` takes it. */
export const forestOf = (detections) =>
  detections.reduce((nodes, { label, tree }) => {
    const moved = (node) =>
      node.parent === null
        ? { ...node, symbol: label }
        : { ...node, parent: node.parent + nodes.length };
    return [...nodes, ...tree.map(moved)];
  }, []);

export function boxesView(answer, photo) {
  const { detections } = answer;
  const labels = [...new Set(detections.map((each) => each.label))];
  const size = Math.max(answer.width, answer.height) / 36;
  const groups = detections.map(({ label, score, box, parts, mask, tree }) =>
    svg(
      "g",
      { class: "object", color: colourOf(labels.indexOf(label)) },
      svg(
        "g",
        { class: "parts" },
        mask && maskOf(mask),
        tree.length ? tree.map(contoursOf) : parts.map((part) => boxOf(part.box)),
      ),
      boxOf(box),
      svg(
        "text",
        { x: box[0] + size / 3, y: box[1] + size * 1.1, "font-size": size },
        `${label} ${score.toFixed(2)}`,
      ),
    ),
  );
  const layer = vectors(answer, groups);
  if (!detections.length) {
    return stage(
      answer,
      [photo],
      h("span", {}, "Nothing was found. A lower threshold finds more."),
    );
  }
  const scores = detections.map((each) => each.score);
  const min = Math.floor(scores.at(-1) * 100) / 100;
  const count = h("span", { class: "hint" });
  const showAbove = (least) => {
    groups.forEach((group, index) => group.classList.toggle("gone", scores[index] < least));
    count.textContent = `${number(scores.filter((score) => score >= least).length)} shown`;
  };
  return stage(
    answer,
    [photo, layer],
    slider("Score", { min, max: scores[0] + 0.02, value: min }, showAbove),
    slider("Parts", { value: 0.8 }, (opacity) => layer.style.setProperty("--parts", opacity)),
    fader("Photo", photo, 0.85),
    count,
  );
}
