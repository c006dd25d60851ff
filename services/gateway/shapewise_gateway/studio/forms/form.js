// An operation's form: what it needs first, and the rest folded away.

import { h, prose, words } from "../dom.js";
import { control } from "./controls.js";

export class Form {
  #controls = new Map();
  #more;

  constructor(operation) {
    const firstFile = operation.fields.find((field) => field.format === "binary");
    const leads = (field) =>
      field.required || field === firstFile || field["x-model"] || field.name === "method";
    const row = (field) => {
      const id = `field-${field.name}`;
      const made = control(field, operation, { id, "aria-describedby": `${id}-hint` });
      this.#controls.set(field.name, made);
      return h(
        "div",
        { class: made.element.type === "checkbox" ? "field switch" : "field" },
        h("label", { for: id }, words(field.name)),
        made.element,
        h("p", { class: "hint", id: `${id}-hint` }, prose(field.description)),
      );
    };
    const leading = operation.fields.filter(leads).map(row);
    const rest = operation.fields.filter((field) => !leads(field)).map(row);
    this.#more = h("details", { hidden: !rest.length }, h("summary", {}, "More options"), rest);
    this.element = h("form", {}, leading, this.#more);
    this.element.addEventListener("invalid", () => (this.#more.open = true), true);
  }

  has = (name) => this.#controls.has(name);

  get = (name) => this.#controls.get(name)?.values() ?? [];

  set(name, values) {
    this.#controls.get(name)?.set(values);
  }

  /** A [name, value] pair for each value that is not a default. */
  values = () => [...this.#controls.keys()].flatMap((name) => this.get(name).map((v) => [name, v]));
}
