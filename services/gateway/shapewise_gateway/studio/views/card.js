// A model's card, and what can be done with the model.

import { download, route, send } from "../api.js";
import { addressOf, save } from "../blobs.js";
import { action, h, link, words } from "../dom.js";
import { services } from "../schema.js";
import { pairs } from "./details.js";

export function cardView(service, model) {
  const reference = `${model.name}@${model.version}`;
  const path = route`/v1/${service}/models/${reference}`;
  const { operations } = services.find(({ name }) => name === service);
  const uses = operations.flatMap(({ name, fields }) => {
    const field = fields.find((each) => each["x-model"]);
    const href = route`#/run/${service}/${name}?${field?.name}=${reference}`;
    return field ? h("a", { class: "button", href }, `Try in ${name}`) : [];
  });
  uses[0]?.classList.add("primary");
  const exported = async () =>
    save(await download(`${path}/export`, "application/zip"), `${model.name}.model`);
  const remove = async () => {
    if (!confirm(`Delete ${reference}? This cannot be undone.`)) return;
    await send(path, { method: "DELETE" });
    location.hash = link("models");
  };
  const plot = h("div");
  download(path, "image/png").then(
    (blob) => plot.append(h("img", { src: addressOf(blob), alt: "The card's plot" })),
    () => {}, // Not every card has one.
  );
  const part = (title, entries) => entries.length > 0 && [h("h3", {}, title), pairs(entries)];
  const about = ["method", "data", "terms"].filter((name) => model[name]);
  return [
    h("p", {}, model.summary),
    h(
      "div",
      { class: "buttons" },
      uses,
      action("Export", exported),
      model.version > 0 && action("Delete", remove, { class: "danger" }),
    ),
    h(
      "div",
      { class: "card" },
      h(
        "div",
        {},
        part("Scores", Object.entries(model.scores)),
        part(
          "Training",
          about.map((name) => [words(name), model[name]]),
        ),
        part("Options", Object.entries(model.options)),
        model.notes.length > 0 && [
          h("h3", {}, "Notes"),
          h(
            "ul",
            {},
            model.notes.map((note) => h("li", {}, note)),
          ),
        ],
      ),
      plot,
    ),
  ];
}
