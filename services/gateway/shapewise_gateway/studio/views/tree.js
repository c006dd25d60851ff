// A parse tree beside its picture. Pointing at a node, or reaching it by keyboard, shows its place.

import { h, show, svg } from "../dom.js";
import { boxOf, colourOf, fader, stage, vectors } from "./stage.js";

const OPEN_DEPTH = 2;

/** The lines that a node explains, in the colour of its part. */
export const contoursOf = ({ contours = [], parent }, index) =>
  contours.map(({ points }) =>
    svg("polyline", {
      class: "curve",
      color: colourOf(parent || index),
      points: points.map(({ x, y }) => [x + 0.5, y + 0.5]).join(" "),
    }),
  );

/** `nodes` have a `symbol`, a `box`, the index of their `parent`, and perhaps a `rule`. */
export function treeView(answer, nodes, photo) {
  const layer = vectors(answer);
  const children = Map.groupBy(nodes.keys(), (index) => nodes[index].parent);

  // A rule that calls itself, as for floor after floor, is shown as one list.
  const below = (index) => {
    const [found, waiting] = [[], [...(children.get(index) ?? [])]];
    while (waiting.length) {
      const next = waiting.shift();
      const repeats = nodes[next].symbol === nodes[index].symbol && children.has(next);
      if (repeats) waiting.unshift(...children.get(next));
      else found.push(next);
    }
    return found;
  };

  function branch(index, depth) {
    const { rule, box, missing } = nodes[index];
    const symbol = nodes[index].symbol + (missing ? " (missing)" : "");
    const parts = below(index);
    const point = () =>
      show(
        layer,
        boxOf(box, { class: "chosen" }),
        [index, ...parts].map((each) => contoursOf(nodes[each], each)),
        parts.map((each) => boxOf(nodes[each].box, { class: "element" })),
      );
    const pointing = { onpointerenter: point, onfocus: point };
    if (!depth) point();
    if (!parts.length) return h("div", { class: "leaf", tabindex: 0, ...pointing }, symbol);
    const summary = h(
      "summary",
      pointing,
      symbol,
      rule && h("span", { class: "hint" }, ` → ${rule}`),
    );
    const unfold = () =>
      folder.childElementCount === 1 &&
      folder.append(...parts.map((each) => branch(each, depth + 1)));
    const folder = h("details", { open: depth < OPEN_DEPTH, ontoggle: unfold }, summary);
    return folder;
  }

  return h(
    "div",
    { class: "beside" },
    h(
      "div",
      { class: "tree" },
      children.get(null).map((root) => branch(root, 0)),
    ),
    h("div", {}, stage(answer, [photo, layer], fader("Photo", photo, 0.8))),
  );
}
