// Filling in fields by drawing on the photo: a facade's corners, and brush strokes.

import { get, route } from "../api.js";
import { fileOf, pictureOf } from "../blobs.js";
import { action, button, h, slider, svg } from "../dom.js";
import { swatch } from "../views/facade.js";
import { stage, vectors } from "../views/stage.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CORNERS = ["Top left", "Top right", "Bottom right", "Bottom left"];

/** By the label of its button, each editor that the form has a field for. */
export const editors = (operation, form) => ({
  ...(form.has("corners") && { "Set corners": (run) => cornersEditor(form, run) }),
  ...(form.has("strokes") && { "Paint strokes": (run) => strokesEditor(operation, form, run) }),
});

async function photoIn(form) {
  const photo = await pictureOf(form.get("image")[0]);
  if (!photo)
    throw new Error("First choose a photo that a browser can show, such as a JPEG or a PNG.");
  return [photo, { width: photo.naturalWidth, height: photo.naturalHeight }];
}

/** Where on the photo a pointer is, or where an arrow key takes a point. Null for other keys. */
function target(event, layer, { width, height }, [x, y] = []) {
  if (event instanceof KeyboardEvent) {
    if (!(event.key in ARROWS)) return null;
    event.preventDefault();
    const step = Math.ceil(Math.max(width, height) / 200);
    [x, y] = [x + step * ARROWS[event.key][0], y + step * ARROWS[event.key][1]];
  } else {
    const frame = layer.getBoundingClientRect();
    x = ((event.clientX - frame.x) / frame.width) * width;
    y = ((event.clientY - frame.y) / frame.height) * height;
  }
  const within = (value, end) => Math.round(Math.min(Math.max(value, 0), end));
  return [within(x, width), within(y, height)];
}

async function cornersEditor(form, run) {
  const [photo, size] = await photoIn(form);
  const given = form.get("corners");
  const inset = [0.1, 0.1, 0.9, 0.1, 0.9, 0.9, 0.1, 0.9];
  const values =
    given.length === 8
      ? given
      : inset.map((share, at) => Math.round(share * (at % 2 ? size.height : size.width)));
  const outline = svg("polygon", { class: "chosen" });
  const handles = CORNERS.map((name, index) => {
    const move = (event) => {
      const to = target(event, layer, size, values.slice(2 * index));
      if (to) values.splice(2 * index, 2, ...to);
      draw();
    };
    return svg("circle", {
      class: "editor handle",
      r: Math.max(size.width, size.height) / 45,
      tabindex: 0,
      role: "button",
      "aria-label": `${name} corner. Drag it, or use the arrow keys.`,
      onpointerdown: (event) => event.target.setPointerCapture(event.pointerId),
      onpointermove: (event) => event.target.hasPointerCapture(event.pointerId) && move(event),
      onkeydown: move,
    });
  });
  const layer = vectors(size, outline, handles);
  function draw() {
    outline.setAttribute("points", values.join(" "));
    values.forEach((value, at) =>
      handles[Math.floor(at / 2)].setAttribute(at % 2 ? "cy" : "cx", value),
    );
  }
  const use = (corners) => () => {
    form.set("corners", corners);
    run();
  };
  draw();
  return [
    h("p", { class: "lead" }, "Drag the four handles to the corners of the facade."),
    stage(
      size,
      [photo, layer],
      button("Use these corners", use(values), { class: "primary" }),
      button("Use none", use([])),
    ),
  ];
}

async function strokesEditor(operation, form, run) {
  const [photo, size] = await photoIn(form);
  const { classes } = await get(
    route`/v1/${operation.group}/classes?model=${form.get("model")[0] ?? ""}`,
  );
  const canvas = h("canvas", {
    ...size,
    class: "editor paint",
    tabindex: 0,
    "aria-label": "Strokes. Drag to paint; or move with the arrow keys, and hold Shift to paint.",
  });
  const pen = Object.assign(canvas.getContext("2d"), { lineCap: "round" });
  const earlier = await pictureOf(form.get("strokes")[0]);
  if (earlier) pen.drawImage(earlier, 0, 0, size.width, size.height);
  const brush = svg("circle", { class: "brush" });
  let at = [size.width / 2, size.height / 2];

  function moveTo(to, painting) {
    if (!to) return;
    if (painting) pen.stroke(new Path2D(`M${at} L${to[0] + 0.01},${to[1]}`));
    at = to;
    brush.setAttribute("transform", `translate(${at})`);
  }
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    moveTo((at = target(event, canvas, size)), true);
  };
  canvas.onpointermove = (event) =>
    moveTo(target(event, canvas, size), canvas.hasPointerCapture(event.pointerId));
  canvas.onkeydown = (event) => moveTo(target(event, canvas, size, at), event.shiftKey);
  moveTo(at, false);

  const tools = [...classes, { name: "eraser" }].map((kind) =>
    button(swatch(kind), (event) => {
      for (const tool of tools) tool.ariaPressed = tool === event.currentTarget;
      pen.globalCompositeOperation = kind.colour ? "source-over" : "destination-out";
      pen.strokeStyle = kind.colour ?? "#000";
    }),
  );
  tools[0].click();
  const resize = (share) => {
    pen.lineWidth = (share * Math.max(size.width, size.height)) / 200;
    brush.setAttribute("r", pen.lineWidth / 2);
  };
  const use = (make) => async () => {
    form.set("strokes", await make());
    run();
  };
  return [
    h(
      "p",
      { class: "lead" },
      "Paint a few strokes on each kind of element. Their colours take the place of the model.",
    ),
    h("div", { class: "buttons" }, tools),
    stage(
      size,
      [photo, canvas, vectors(size, brush)],
      action(
        "Use these strokes",
        use(async () => [await fileOf(canvas, "strokes.png")]),
        { class: "primary" },
      ),
      action(
        "Use none",
        use(() => []),
      ),
      slider("Brush", { min: 1, max: 12, step: 1, value: 3 }, resize),
    ),
  ];
}
