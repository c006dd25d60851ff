// Pictures of a collection's meshes.

import { download, route } from "../api.js";
import { addressOf } from "../blobs.js";
import { h } from "../dom.js";

const MOST_RANKED = 100;

export function meshCard(collection, id, ...captions) {
  const picture = h("img", { alt: "", width: 256, height: 256 });
  download(route`/v1/mesh-retrieval/collections/${collection}/meshes/${id}`, "image/png").then(
    (blob) => (picture.src = addressOf(blob)),
    (error) => (picture.alt = error.message),
  );
  return h(
    "li",
    {},
    picture,
    h("strong", {}, id),
    captions.map((each) => h("span", { class: "hint" }, each)),
  );
}

export const rankingView = (collection, matches) =>
  h(
    "ol",
    { class: "thumbnails" },
    matches
      .slice(0, MOST_RANKED)
      .map(({ id, distance }, rank) =>
        meshCard(collection, id, `No. ${rank + 1}, at ${distance.toFixed(2)}`),
      ),
  );
