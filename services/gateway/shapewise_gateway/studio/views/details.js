// Any answer as text: its single values, its lists as tables, and its JSON.

import { h, number, table, words } from "../dom.js";

const MOST_ROWS = 200;
const LONGEST_TEXT = 400;

const isBulk = (value) =>
  typeof value === "string" && value.length > LONGEST_TEXT && !/\s/.test(value);
const isSingle = (value) => value !== null && typeof value !== "object" && !isBulk(value);

function brief(value) {
  if (typeof value === "number") return number(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (isBulk(value)) return `${number(Math.floor((value.length * 3) / 4))} bytes`;
  if (value === null || typeof value === "string") return value;
  if (value.dtype) return `${value.shape.join(" × ")} ${value.dtype}`;
  if (Array.isArray(value)) {
    return value.length <= 9 && value.every(isSingle)
      ? value.map(brief).join(", ")
      : `${value.length} items`;
  }
  return Object.entries(value)
    .map(([name, each]) => `${name}: ${brief(each)}`)
    .join("; ");
}

/** Names and values, side by side. */
export const pairs = (entries, attributes = {}) =>
  h(
    "dl",
    attributes,
    entries.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, brief(value)))),
  );

export function factsView(answer) {
  const facts = Object.entries(answer).filter(([, value]) => isSingle(value) && value !== "");
  const isSize = ([name]) => /width|height/.test(name);
  facts.sort((one, other) => isSize(one) - isSize(other));
  return pairs(
    facts.map(([name, value]) => [words(name), value]),
    { class: "facts" },
  );
}

function section(value) {
  if (value.dtype) return h("p", {}, brief(value));
  const listed = Array.isArray(value);
  const entries = Object.entries(value).slice(0, MOST_ROWS);
  const more =
    Object.keys(value).length > MOST_ROWS &&
    h("p", { class: "hint" }, "The download has the rest.");
  if (entries.every(([, row]) => row?.constructor === Object)) {
    const columns = Object.keys(entries[0][1]);
    const rows = entries.map(([key, row]) => [
      listed ? Number(key) + 1 : key,
      ...columns.map((name) => brief(row[name])),
    ]);
    return [table(["", ...columns.map(words)], rows), more];
  }
  if (listed && typeof value[0] === "number") return h("p", {}, brief(value));
  return [
    listed
      ? h(
          "ul",
          {},
          entries.map(([, each]) => h("li", {}, brief(each))),
        )
      : pairs(entries),
    more,
  ];
}

export function detailsView(answer) {
  const sections = Object.entries(answer)
    .filter(([, value]) => value && typeof value === "object" && Object.keys(value).length)
    .map(([name, value]) => [h("h3", {}, words(name)), section(value)]);
  return h(
    "div",
    { class: "details" },
    sections.length ? sections : h("p", {}, "All of it is below."),
  );
}

export function jsonView(answer) {
  const shortened = (_, value) => {
    if (isBulk(value)) return `${value.slice(0, 24)}… (${brief(value)})`;
    const long = Array.isArray(value) && value.length > 20;
    return long ? [...value.slice(0, 20), `… ${value.length - 20} more`] : value;
  };
  return h("pre", { tabindex: 0 }, JSON.stringify(answer, shortened, 2));
}
