// The first page: a place to drop anything, and a way into each service.

import { h, link, prose, show, words } from "../dom.js";
import { acceptDrops } from "../forms/controls.js";
import { samplesFor } from "../samples/samples.js";
import { services } from "../schema.js";
import { openWith } from "./operation.js";

const MESH = /\.(obj|off|ply|stl|gltf|glb|xyz)$/i;
const CLIP = /\.(mp4|mov|avi|webm|mkv|m4v)$/i;

/** The operations that take exactly such files, by the name of their first field. */
function suiting(files) {
  const [{ name }] = files;
  const first = MESH.test(name)
    ? "mesh"
    : CLIP.test(name)
      ? "video"
      : /\.zip$/i.test(name)
        ? "dataset"
        : "image";
  return services
    .flatMap((service) => service.operations)
    .filter(({ fields }) => {
      const taken = fields.filter((field) => field.format === "binary");
      const needed = Math.max(1, taken.filter((field) => field.required).length);
      return taken[0]?.name === first && needed === files.length;
    });
}

export function homePage() {
  const offers = h("div", { class: "buttons", role: "status" });
  const take = (files) => {
    const offer = ({ title }) =>
      h("button", { class: "primary", onclick: () => openWith(title, files) }, words(title));
    const found = suiting(files).map(offer);
    const names = files.map((file) => file.name).join(", ");
    show(offers, found.length ? [`${names}:`, found] : `Nothing here takes ${names} together.`);
    found[0]?.focus();
  };
  const input = h("input", {
    type: "file",
    id: "anything",
    class: "unseen",
    multiple: true,
    onchange: () => input.files.length && take([...input.files]),
  });
  const label = h(
    "label",
    { for: input.id },
    "Drop an image, a pair, a mesh, a clip or a data set",
  );
  return [
    h("h1", {}, "Geometry from images, meshes and video"),
    h("p", { class: "lead" }, "Bring a file of your own, or start from a sample."),
    acceptDrops(h("div", { class: "drop large" }, input, label), take),
    offers,
    h("div", { class: "services" }, services.map(serviceCard)),
  ];
}

function serviceCard({ name, description, operations }) {
  const trials = operations.flatMap((operation) => {
    const [sample] = samplesFor(operation);
    const href = `${link("run", name, operation.name)}?sample=${encodeURIComponent(sample?.name)}`;
    return sample ? h("a", { class: "button", href }, words(operation.name)) : [];
  });
  return h(
    "section",
    { class: "panel", "aria-label": words(name) },
    h("h2", {}, words(name)),
    h("p", {}, prose(description)),
    h("div", { class: "buttons" }, trials),
  );
}
