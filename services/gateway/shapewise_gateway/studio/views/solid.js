// A glTF scene to turn around, by pointer or by keyboard.

import { button, h } from "../dom.js";
import { readGlb } from "./glb.js";

const VERTEX_SHADER = `#version 300 es
uniform mat4 placing;
uniform vec2 lens;
in vec3 position;
in vec4 colour;
in vec2 place;
out vec3 seen;
out vec4 paint;
out vec2 texel;
void main() {
  seen = (placing * vec4(position, 1.0)).xyz;  // Within the unit ball.
  gl_Position = vec4(seen.xy * lens, -0.5 * seen.z, 1.0 - 0.25 * seen.z);
  gl_PointSize = 3.0;
  paint = colour;
  texel = place;
}`;

const FRAGMENT_SHADER = `#version 300 es
precision highp float;
uniform sampler2D image;
uniform vec4 tint;
uniform bool lit;
in vec3 seen;
in vec4 paint;
in vec2 texel;
out vec4 pixel;
void main() {
  vec3 normal = normalize(cross(dFdx(seen), dFdy(seen)));
  float light = lit ? 0.45 + 0.6 * abs(dot(normal, vec3(-0.3, 0.4, 0.87))) : 1.0;
  pixel = vec4((paint * tint * texture(image, texel)).rgb * light, 1.0);
}`;

const TURNS = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] };
const ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8 };

// Browsers keep only a few WebGL contexts alive, so every view draws with this one and copies.
let shared;

function renderer() {
  const gl = h("canvas").getContext("webgl2");
  if (!gl) throw new Error("This browser has no WebGL. Download the .glb to see it elsewhere.");
  const program = gl.createProgram();
  for (const [kind, source] of [
    [gl.VERTEX_SHADER, VERTEX_SHADER],
    [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
  ]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.enable(gl.DEPTH_TEST);
  return { gl, program, uniform: (name) => gl.getUniformLocation(program, name) };
}

/** Put a primitive on the graphics card. Gives the function that draws it. */
function upload({ gl, program, uniform }, primitive) {
  const { indices, mode, image, tint } = primitive;
  const layout = gl.createVertexArray();
  gl.bindVertexArray(layout);
  const fill = (target, values) => {
    gl.bindBuffer(target, gl.createBuffer());
    gl.bufferData(target, values, gl.STATIC_DRAW);
  };
  for (const name of ["position", "colour", "place"]) {
    const slot = gl.getAttribLocation(program, name);
    gl.vertexAttrib4f(slot, 1, 1, 1, 1);
    if (!primitive[name]) continue;
    const { values, width, componentType } = primitive[name];
    fill(gl.ARRAY_BUFFER, values);
    gl.enableVertexAttribArray(slot);
    gl.vertexAttribPointer(slot, width, componentType, true, 0, 0);
  }
  if (indices) fill(gl.ELEMENT_ARRAY_BUFFER, indices.values);
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  const white = new ImageData(new Uint8ClampedArray(4).fill(255), 1);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image ?? white);
  gl.generateMipmap(gl.TEXTURE_2D);
  return () => {
    gl.bindVertexArray(layout);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.uniform4fv(uniform("tint"), tint);
    gl.uniform1i(uniform("lit"), mode === gl.TRIANGLES);
    if (indices) gl.drawElements(mode, indices.count, indices.componentType, 0);
    else gl.drawArrays(mode, 0, primitive.position.count);
  };
}

export async function solidView(blob) {
  const { primitives, low, high } = await readGlb(blob);
  const { gl, uniform } = (shared ??= renderer());
  const draws = primitives.map((primitive) => upload(shared, primitive));
  const radius = Math.hypot(...high.map((value, axis) => value - low[axis])) / 2 || 1;
  const [x, up, z] = high.map((value, axis) => (value - low[axis]) / (2 * radius));
  const across = Math.hypot(x, z);
  const centre = low.map((value, axis) => (value + high[axis]) / 2);
  const canvas = h("canvas", {
    class: "solid",
    tabindex: 0,
    role: "img",
    "aria-label": "3D view. Drag or use the arrow keys to turn it; plus and minus zoom.",
  });
  let [yaw, pitch, zoom] = [-28, 12, 1];

  function move([right, down] = [0, 0], factor = 1) {
    [yaw, pitch, zoom] = [yaw + right, pitch + down, Math.min(Math.max(zoom * factor, 0.3), 30)];
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (!width) return;
    for (const each of [canvas, gl.canvas]) Object.assign(each, { width, height });
    const placing = new DOMMatrix()
      .rotate(pitch, 0, 0)
      .rotate(0, yaw, 0)
      .scale3d(1 / radius)
      .translate(...centre.map((value) => -value));
    const side = 0.85 * zoom * Math.min(width / across, height / (up + 0.08));
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix4fv(uniform("placing"), false, placing.toFloat32Array());
    gl.uniform2f(uniform("lens"), side / width, side / height);
    draws.forEach((draw) => draw());
    canvas.getContext("2d").drawImage(gl.canvas, 0, 0);
  }

  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) =>
    event.buttons && move([event.movementX / 2, event.movementY / 2]);
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    move(undefined, Math.exp(-event.deltaY / 200));
  };
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || !(event.key in TURNS || event.key in ZOOMS)) return;
    event.preventDefault();
    move(TURNS[event.key], ZOOMS[event.key]);
  };
  new ResizeObserver(() => move()).observe(canvas);
  const zooms = h(
    "span",
    { class: "zooms" },
    button("−", () => move(undefined, ZOOMS["-"]), { "aria-label": "Zoom out" }),
    button("+", () => move(undefined, ZOOMS["+"]), { "aria-label": "Zoom in" }),
  );
  return [
    canvas,
    h("div", { class: "tools" }, h("span", { class: "hint" }, "Drag to turn it."), zooms),
  ];
}
