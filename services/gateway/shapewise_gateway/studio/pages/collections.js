// Mesh collections, and the shapes in one.

import { get, route, send } from "../api.js";
import { action, h, link, table } from "../dom.js";
import { meshCard } from "../views/thumbnails.js";

const COLLECTIONS = "/v1/mesh-retrieval/collections";
const PAGE_SIZE = 48;

const open = (label, operation, name) =>
  h("a", { class: "button", href: route`#/run/mesh-retrieval/${operation}?name=${name}` }, label);

export async function collectionsPage() {
  const { collections } = await get(COLLECTIONS);
  const row = ({ name, size, model }) => [
    h("a", { href: link("collections", name) }, name),
    size,
    model,
  ];
  return [
    h("h1", {}, "Collections"),
    h("div", { class: "buttons" }, open("Start a collection", "add", "")),
    collections.length
      ? table(["Name", "Meshes", "Model"], collections.map(row))
      : h("p", { class: "empty" }, "No collections yet. Adding a mesh makes one."),
  ];
}

export async function collectionPage([name], query) {
  const path = COLLECTIONS + route`/${name}`;
  const page = await get(
    path + route`/meshes?page_size=${PAGE_SIZE}&page_token=${query.get("after") ?? ""}`,
  );
  const drop = async () => {
    if (!confirm(`Delete the collection ${name}, with all its meshes?`)) return;
    await send(path, { method: "DELETE" });
    location.hash = link("collections");
  };
  const card = ({ id, vertices }) => {
    const remove = async () => {
      if (!confirm(`Remove ${id} from ${name}?`)) return;
      await send(path + route`/meshes/${id}`, { method: "DELETE" });
      dispatchEvent(new HashChangeEvent("hashchange"));
    };
    const removal = action("Remove", remove, { class: "quiet", "aria-label": `Remove ${id}` });
    return meshCard(name, id, `${vertices.toLocaleString("en")} vertices`, removal);
  };
  return [
    h("h1", {}, name),
    h(
      "p",
      { class: "lead" },
      `${page.collection.size} meshes, indexed with ${page.collection.model}`,
    ),
    h(
      "div",
      { class: "buttons" },
      open("Search", "search", name),
      open("Add meshes", "add", name),
      action("Delete the collection", drop, { class: "danger" }),
    ),
    h("ul", { class: "thumbnails" }, page.meshes.map(card)),
    page.next_page_token &&
      h("a", { href: route`#/collections/${name}?after=${page.next_page_token}` }, "Next page"),
  ];
}
