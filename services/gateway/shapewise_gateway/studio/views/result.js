// An answer: a tab for each way of seeing it, and each format to download.
// A view is chosen by what the answer holds, so an operation that is new gets the general ones.

import { addressOf, isPng, pictureOf, pngOf, save } from "../blobs.js";
import { action, h, tabs, words } from "../dom.js";
import { suffixOf } from "../schema.js";
import { actionsView } from "./actions.js";
import { boxesView, forestOf } from "./boxes.js";
import { cardView } from "./card.js";
import { curvesView } from "./curves.js";
import { detailsView, factsView, jsonView } from "./details.js";
import { facadeView } from "./facade.js";
import { solidView } from "./solid.js";
import { stage } from "./stage.js";
import { strengthView } from "./strength.js";
import { rankingView } from "./thumbnails.js";
import { treeView } from "./tree.js";

const pictureView = async (blob) => {
  const picture = await pictureOf(blob);
  picture.className = "paper";
  return stage({ width: picture.naturalWidth, height: picture.naturalHeight }, picture);
};
const videoView = (blob) =>
  Object.assign(
    h("video", { src: addressOf(blob), controls: true, loop: true, playsinline: true }),
    {
      muted: true,
      autoplay: !matchMedia("(prefers-reduced-motion)").matches,
    },
  );

const RENDERINGS = {
  "image/png": ["Picture", pictureView],
  "image/svg+xml": ["SVG", pictureView],
  "model/gltf-binary": ["3D", solidView],
  "video/mp4": ["Video", videoView],
};

function views({ operation, answer, inputs, rendering }) {
  const photo = () => pictureOf(inputs.get("image"));
  const found = {};
  const curves = answer.contours ?? answer.axes;
  if (answer.card) found["Model card"] = () => cardView(operation.group, answer.card);
  if (curves) found.Curves = async () => curvesView(answer, curves, await photo());
  if (answer.strength) found.Overlay = async () => strengthView(answer, await photo());
  if (answer.detections) found.Objects = async () => boxesView(answer, await photo());
  if (answer.elements) found.Facade = async () => facadeView(answer, await photo());
  const tree = answer.tree ?? forestOf(answer.detections ?? []);
  if (tree.length) found.Tree = async () => treeView(answer, tree, await photo());
  if (operation.title === "mesh-retrieval search" && inputs.size) {
    found.Matches = () => rankingView(inputs.get("name"), answer.matches);
  }
  for (const type of operation.renderings.filter((type) => type in RENDERINGS && !answer.card)) {
    const [name, view] = RENDERINGS[type];
    found[name] = async () => view(await rendering(type));
  }
  for (const [name, value] of Object.entries(answer)) {
    if (isPng(value) && !["strength", "labels"].includes(name)) {
      found[words(name)] ??= () => pictureView(pngOf(value));
    }
  }
  return { ...found, Details: () => detailsView(answer), JSON: () => jsonView(answer) };
}

/** `context` has the operation, its JSON answer, its inputs by name, and `rendering(type)`. */
export function resultView(context, remark = "") {
  const made = new Map();
  const rendering = async (type) => {
    if (!made.has(type)) made.set(type, await context.rendering(type));
    return made.get(type);
  };
  made.set("application/json", new Blob([JSON.stringify(context.answer)]));
  const stem = context.operation.title.replace(" ", "-");
  const saver = (type) =>
    action(suffixOf(type), async () => save(await rendering(type), stem + suffixOf(type)), {
      "aria-label": `Download ${suffixOf(type)}`,
    });
  return [
    tabs(views({ ...context, rendering })),
    context.answer.timeline && actionsView(context.answer),
    factsView(context.answer),
    h(
      "div",
      { class: "buttons downloads" },
      "Download",
      ["application/json", ...context.operation.renderings].map(saver),
      h("span", { class: "hint" }, remark),
    ),
  ];
}
