// Layers that lie over one another in an image's coordinates, and can be zoomed and panned.

import { button, h, slider, svg } from "../dom.js";

const MOST_ZOOM = 32;
const STEP = 1.5;

/** A layer for vectors, which stay sharp at any zoom. */
export const vectors = ({ width, height }, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" }, children);

export const boxOf = ([x0, y0, x1, y1], attributes = {}, ...children) =>
  svg("rect", { x: x0, y: y0, width: x1 - x0, height: y1 - y0, ...attributes }, children);

/** Colours that differ from their neighbours in a ranking, and show on a dimmed photo. */
export const colourOf = (index) => `hsl(${(50 + index * 137.5) % 360} 95% 62%)`;

/** A slider that fades a layer. */
export const fader = (label, layer, value) =>
  layer && slider(label, { value }, (opacity) => (layer.style.opacity = opacity));

/** `layers` go from back to front. Those with the class "editor" keep the pointer to themselves. */
export function stage({ width, height }, layers, ...tools) {
  const sheet = h("div", { class: "sheet" }, layers);
  const frame = h(
    "div",
    { class: "frame", tabindex: 0, role: "group", "aria-label": "Picture. Plus and minus zoom." },
    sheet,
  );
  sheet.style.setProperty("--aspect", width / height);
  let zoom = 1;

  function zoomBy(factor, around) {
    const [view, before] = [frame.getBoundingClientRect(), sheet.getBoundingClientRect()];
    const x = around?.clientX ?? view.x + view.width / 2;
    const y = around?.clientY ?? view.y + view.height / 2;
    if (zoom === 1) frame.style.height = `${view.height}px`;
    zoom = Math.min(Math.max(zoom * factor, 1), MOST_ZOOM);
    if (zoom === 1) frame.style.height = "";
    sheet.style.setProperty("--zoom", zoom);
    const after = sheet.getBoundingClientRect();
    sheet.classList.toggle("enlarged", after.width > 3 * width);
    frame.scrollBy(
      after.x + ((x - before.x) / before.width) * after.width - x,
      after.y + ((y - before.y) / before.height) * after.height - y,
    );
  }

  frame.onkeydown = (event) => {
    const factor = { "+": STEP, "=": STEP, "-": 1 / STEP, 0: 0 }[event.key];
    if (factor !== undefined && !event.ctrlKey && !event.metaKey) zoomBy(factor);
  };
  frame.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // A pinch on a trackpad comes with Ctrl too.
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 200), event);
  };
  frame.ondblclick = (event) => event.target.closest(".editor") || zoomBy(STEP ** 2, event);
  frame.onpointermove = (event) => {
    const dragging = event.buttons === 1 && event.pointerType === "mouse";
    if (dragging && !event.target.closest(".editor")) {
      frame.scrollBy(-event.movementX, -event.movementY);
    }
  };
  const zooms = h(
    "span",
    { class: "zooms" },
    button("−", () => zoomBy(1 / STEP), { "aria-label": "Zoom out" }),
    button("+", () => zoomBy(STEP), { "aria-label": "Zoom in" }),
    button("Fit", () => zoomBy(0)),
  );
  return [frame, h("div", { class: "tools" }, tools, zooms)];
}
