// A control for each kind of field. Each has an element, `values()` and `set(values)`.
// `values()` is empty while the field is at its default, so that a call names only what was chosen.

import { get, route } from "../api.js";
import { addressOf, pictureOf } from "../blobs.js";
import { button, h, show } from "../dom.js";

export function control(field, operation, attributes) {
  if (field.format === "binary") return fileControl(field, attributes);
  if (field["x-model"]) return modelControl(field, operation, attributes);
  if (field.type === "boolean" && "default" in field) return checkbox(field, attributes);
  const choices = field.type === "boolean" ? ["true", "false"] : field.enum;
  if (choices) return select(field, attributes, choices);
  const input = textControl(field, attributes);
  if (field.name === "collection" || operation.path.includes(`/collections/{${field.name}}`)) {
    suggestCollections(input, operation);
  }
  return input;
}

function checkbox(field, attributes) {
  const element = h("input", { ...attributes, type: "checkbox", checked: field.default });
  return {
    element,
    values: () => (element.checked === field.default ? [] : [element.checked]),
    set: ([value]) => (element.checked = String(value) === "true"),
  };
}

function select(field, attributes, choices) {
  const element = h("select", { ...attributes, multiple: field.repeated });
  const values = () => [...element.selectedOptions].map((option) => option.value);
  const offer = (offered, chosen) => {
    const blank = "default" in field || field.repeated ? [] : [""];
    const option = (value) =>
      h("option", { value, selected: chosen.includes(value) }, value || "automatic");
    const all = [...new Set([...blank, ...offered, ...chosen])];
    show(element, all.map(option));
    if (field.repeated) element.size = Math.min(Math.max(all.length, 2), 5);
  };
  offer(choices, "default" in field ? [field.default] : []);
  return {
    element,
    values: () => (values().join() === (field.default ?? "") ? [] : values()),
    set: (chosen) =>
      offer(
        [...element.options].map((option) => option.value),
        chosen,
      ),
    offer: (offered) => offer(offered, values()),
  };
}

function modelControl(field, operation, attributes) {
  const list = select(field, attributes, []);
  get(route`/v1/${operation.group}/models`).then(
    ({ models }) => list.offer(models.map((model) => model.name)),
    () => {}, // Running the operation will say what is wrong.
  );
  return list;
}

function textControl(field, attributes) {
  const numeric = ["integer", "number"].includes(field.type);
  const element = h("input", {
    ...attributes,
    required: field.required,
    placeholder: field.default ?? (field.repeated ? "separated by commas" : null),
    ...(numeric && !field.repeated
      ? { type: "number", min: field.minimum, max: field.maximum }
      : { type: "text", autocomplete: "off", spellcheck: "false" }),
    step: field.type === "number" ? "any" : null,
  });
  const several = field.repeated && !field.contentMediaType;
  return {
    element,
    values: () =>
      (several ? element.value.split(numeric ? /[\s,]+/ : ",") : [element.value])
        .map((text) => text.trim())
        .filter(Boolean)
        .map((text) => (numeric && Number.isFinite(Number(text)) ? Number(text) : text)),
    set: (values) => (element.value = values.join(", ")),
  };
}

function suggestCollections(input, operation) {
  const list = h("datalist", { id: `${input.element.id}-choices` });
  input.element.setAttribute("list", list.id);
  input.element = h("div", {}, input.element, list);
  get(route`/v1/${operation.group}/collections`).then(
    ({ collections }) =>
      show(
        list,
        collections.map(({ name }) => h("option", { value: name })),
      ),
    () => {},
  );
}

/** Call `take` with the files that are dropped on `element`. */
export function acceptDrops(element, take) {
  element.ondragover = () => element.classList.add("over");
  element.ondragleave = () => element.classList.remove("over");
  element.ondrop = (event) => {
    event.preventDefault();
    event.stopPropagation();
    element.classList.remove("over");
    if (event.dataTransfer.files.length) take([...event.dataTransfer.files]);
  };
  return element;
}

function fileControl(field, attributes) {
  const input = h("input", { ...attributes, type: "file", class: "unseen" });
  const [preview, caption] = [h("span", { class: "preview" }), h("span", { class: "name" })];
  const clear = button("×", () => choose([]), {
    class: "clear",
    "aria-label": `Clear ${field.name}`,
  });
  const element = h(
    "div",
    { class: "drop" },
    input,
    h("label", { for: input.id }, preview, caption),
  );
  let file;
  const set = async ([chosen]) => {
    file = chosen;
    input.value = "";
    clear.hidden = !file;
    show(preview);
    const saving = file && { href: addressOf(file), download: file.name, title: "Save a copy" };
    const wanted = field["x-zip"] ? "a zip" : "a file";
    show(caption, file ? h("a", saving, file.name) : `Drop ${wanted}, or choose one`);
    const picture = file?.type.startsWith("image/") && (await pictureOf(file));
    if (file === chosen) show(preview, picture);
  };
  const choose = (files) => {
    set(files);
    element.dispatchEvent(new CustomEvent("filechosen", { bubbles: true, detail: field.name }));
  };
  input.onchange = () => input.files.length && choose([...input.files]);
  element.append(clear);
  set([]);
  return { element: acceptDrops(element, choose), values: () => (file ? [file] : []), set };
}
