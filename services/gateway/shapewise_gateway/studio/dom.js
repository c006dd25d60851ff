// Building elements. Strings become text nodes, never markup, so users' names stay text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return show(element, children);
}

/** Replace an element's children. Lists are flattened; null, false and "" are left out. */
export function show(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

/** The address of one of the studio's pages. */
export const link = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

/** A contract's comment, with its `code` set as such. */
export const prose = (text = "") =>
  text.split("`").map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));

export const words = (name) => name[0].toUpperCase() + name.slice(1).replace(/[-_]/g, " ");

export const number = (value) =>
  Number.isInteger(value) ? value.toLocaleString("en") : String(Number(value.toPrecision(4)));

export const complaint = (error) => h("p", { class: "error", role: "alert" }, error.message);

export const table = (headings, rows) =>
  h(
    "div",
    { class: "table", tabindex: 0 },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          headings.map((text) => h("th", {}, text)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((row) =>
          h(
            "tr",
            {},
            row.map((cell) => h("td", {}, cell)),
          ),
        ),
      ),
    ),
  );

/** A place that shows what `promise` gives when it comes, or why it failed. */
export function later(promise) {
  const place = h("div", {}, h("p", { class: "busy", role: "status" }, "Working…"));
  promise.then(
    (content) => show(place, content),
    (error) => show(place, complaint(error)),
  );
  return place;
}

/** A button whose work may fail. It says so beside itself. */
export function action(label, work, attributes = {}) {
  const outcome = h("span");
  const trigger = button(
    label,
    async () => {
      if (trigger.ariaDisabled === "true") return;
      trigger.ariaDisabled = "true"; // Not `disabled`, which would drop the keyboard's focus.
      show(outcome);
      try {
        await work();
      } catch (error) {
        show(outcome, complaint(error));
      }
      trigger.ariaDisabled = "false";
    },
    attributes,
  );
  return h("span", { class: "action" }, trigger, outcome);
}

/** A labelled range that calls `change` at once, and with each move. */
export function slider(label, { min = 0, max = 1, step = 0.01, value }, change) {
  const shown = h("output");
  const input = h("input", { type: "range", min, max, step, value, "aria-label": label });
  const moved = () => {
    shown.value = number(input.valueAsNumber);
    change(input.valueAsNumber);
  };
  input.addEventListener("input", moved);
  moved();
  return h("label", { class: "slider" }, label, input, shown);
}

/** Panels by name, each made when it is first chosen. Arrow keys move among the tabs. */
export function tabs(makers) {
  const panel = h("div", { role: "tabpanel" });
  const made = [];
  const entries = Object.entries(makers);
  const choose = (chosen) => {
    triggers.forEach((trigger, index) => {
      trigger.ariaSelected = index === chosen;
      trigger.tabIndex = index === chosen ? 0 : -1;
    });
    const [name, make] = entries[chosen];
    panel.ariaLabel = name;
    show(panel, (made[chosen] ??= later(Promise.resolve().then(make))));
  };
  const triggers = entries.map(([name], index) =>
    button(name, () => choose(index), {
      role: "tab",
      onkeydown: (event) => {
        const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        if (!step) return;
        const next = (index + step + entries.length) % entries.length;
        choose(next);
        triggers[next].focus();
      },
    }),
  );
  choose(0);
  return h("div", {}, h("div", { role: "tablist" }, triggers), panel);
}
