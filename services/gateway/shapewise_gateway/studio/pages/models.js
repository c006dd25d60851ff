// Every service's models, and one model's card.

import { get, route } from "../api.js";
import { action, h, later, link, table, words } from "../dom.js";
import { operationNamed, services } from "../schema.js";
import { cardView } from "../views/card.js";

export function modelsPage() {
  const trainable = services.filter(({ name }) => operationNamed(`${name} train`));
  return [
    h("h1", {}, "Models"),
    trainable.map(({ name }) =>
      h(
        "section",
        { class: "panel", "aria-label": words(name) },
        h(
          "div",
          { class: "heading" },
          h("h2", {}, words(name)),
          h("a", { class: "button", href: link("run", name, "train") }, "Train a model"),
        ),
        later(listing(name)),
        importer(name),
      ),
    ),
  ];
}

async function listing(service) {
  const { models } = await get(route`/v1/${service}/models`);
  const row = ({ name, version, method, summary, created }) => [
    h("a", { href: link("models", service, `${name}@${version}`) }, `${name}@${version}`),
    method,
    summary,
    created ? new Date(created).toLocaleDateString() : "shipped",
  ];
  return table(["Model", "Method", "Summary", "Published"], models.map(row));
}

function importer(service) {
  const [name, file] = [h("input", { type: "text" }), h("input", { type: "file" })];
  const publish = async () => {
    const values = [
      ["service", service],
      ["name", name.value],
      ["file", file.files[0] ?? ""],
    ];
    const model = await (await operationNamed("models import").call(values)).json();
    location.hash = link("models", service, `${model.name}@${model.version}`);
  };
  return h(
    "details",
    {},
    h("summary", {}, "Import a model"),
    h(
      "div",
      { class: "buttons" },
      h("label", {}, "Name", name),
      h("label", {}, "File", file),
      action("Import", publish),
    ),
  );
}

export async function modelPage([service, reference]) {
  const { model } = await get(route`/v1/${service}/models/${reference}`);
  return [
    h("h1", {}, `${words(service)}: ${model.name}@${model.version}`),
    h("section", { class: "panel" }, cardView(service, model)),
  ];
}
