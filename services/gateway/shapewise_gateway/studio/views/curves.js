// Ranked polylines: contours, or axes with the discs that they are the middles of.

import { h, number, slider, svg } from "../dom.js";
import { colourOf, fader, stage, vectors } from "./stage.js";

const SHOWN_AT_FIRST = 60;

function drawn({ points, radii = [], closed, cost, score, kind }, rank) {
  const centres = points.map(({ x, y }) => [x + 0.5, y + 0.5]);
  const discs = radii.map((r, index) =>
    svg("circle", { cx: centres[index][0], cy: centres[index][1], r }),
  );
  const merit = kind ?? (cost === undefined ? `score ${number(score)}` : `cost ${number(cost)}`);
  return svg(
    "g",
    { class: "curve", color: colourOf(rank) },
    svg("title", {}, `No. ${rank + 1}, ${merit}`),
    svg("g", { class: "discs" }, discs),
    svg(closed ? "polygon" : "polyline", { points: centres.join(" ") }),
  );
}

export function curvesView(answer, curves, photo) {
  const groups = curves.map(drawn);
  const layer = vectors(answer, groups);
  const showBest = (count) =>
    groups.forEach((group, rank) => group.classList.toggle("gone", rank >= count));
  const range = { max: curves.length, step: 1, value: Math.min(curves.length, SHOWN_AT_FIRST) };
  const widths =
    curves[0]?.radii &&
    slider("Widths", { value: 0.25 }, (opacity) => layer.style.setProperty("--discs", opacity));
  return stage(
    answer,
    [photo, layer],
    curves.length ? slider("Best", range, showBest) : h("span", {}, "No curves were found."),
    widths,
    fader("Photo", photo, 0.55),
  );
}
