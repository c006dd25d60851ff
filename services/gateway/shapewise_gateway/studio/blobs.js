// Files in the browser's memory: showing them, saving them, and letting them go.

import { h } from "./dom.js";

const addresses = new Map();

/** An address that lasts until the next page is opened. */
export function addressOf(blob) {
  if (!addresses.has(blob)) addresses.set(blob, URL.createObjectURL(blob));
  return addresses.get(blob);
}

export function forgetAddresses() {
  addresses.forEach((address) => URL.revokeObjectURL(address));
  addresses.clear();
}

export const save = (blob, name) => h("a", { href: addressOf(blob), download: name }).click();

export const pngOf = (base64) =>
  new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], {
    type: "image/png",
  });

export const isPng = (value) => typeof value === "string" && value.startsWith("iVBORw0KGgo");

export const fileOf = (canvas, name) =>
  new Promise((resolve) =>
    canvas.toBlob((blob) => resolve(new File([blob], name, { type: blob.type }))),
  );

/** The upright picture, or null for a format that the server reads and browsers do not. */
export async function pictureOf(blob) {
  if (!blob) return null;
  const image = h("img", { src: addressOf(blob), alt: "", draggable: "false" });
  return image.decode().then(
    () => image,
    () => null,
  );
}
