// The chance of each action, and what happens when.

import { h } from "../dom.js";
import { colourOf } from "./stage.js";

const SHOWN = 5;

export function actionsView({ motion, scores, timeline }) {
  if (!motion) return h("p", { class: "note" }, "Nothing moves in this video but the camera.");
  const ranked = Object.entries(scores).sort((one, other) => other[1] - one[1]);
  const chance = ([name, value]) =>
    h("label", { class: "chance" }, name, h("meter", { value }), `${Math.round(100 * value)}%`);
  const stretch = ({ start, end, action }) => {
    const label = action || "no motion";
    const bar = h("span", { title: `${label}, ${start.toFixed(1)} to ${end.toFixed(1)} s` }, label);
    bar.style.flexGrow = end - start;
    if (action) bar.style.background = colourOf(ranked.findIndex(([name]) => name === action));
    return bar;
  };
  return [
    timeline.length > 1 && h("div", { class: "timeline" }, timeline.map(stretch)),
    h("div", { class: "chances" }, ranked.slice(0, SHOWN).map(chance)),
  ];
}
