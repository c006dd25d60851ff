// Reads the binary glTF that the services write: triangles or points, coloured or textured.

const ARRAYS = { 5121: Uint8Array, 5123: Uint16Array, 5125: Uint32Array, 5126: Float32Array };
const WIDTHS = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4 };
const JSON_START = 20;
const CHUNK_HEADER = 8;

/** The scene's primitives, and the corners of the box around them. */
export async function readGlb(blob) {
  const content = await blob.arrayBuffer();
  const jsonLength = new DataView(content).getUint32(12, true);
  const gltf = JSON.parse(
    new TextDecoder().decode(new Uint8Array(content, JSON_START, jsonLength)),
  );
  const start = (view) => JSON_START + jsonLength + CHUNK_HEADER + (view.byteOffset ?? 0);

  function accessed(index) {
    if (index === undefined) return null;
    const {
      bufferView,
      byteOffset = 0,
      componentType,
      count,
      type,
      min,
      max,
    } = gltf.accessors[index];
    const offset = start(gltf.bufferViews[bufferView]) + byteOffset;
    const values = new ARRAYS[componentType](content, offset, count * WIDTHS[type]);
    return { values, width: WIDTHS[type], componentType, count, min, max };
  }

  const images = await Promise.all(
    (gltf.images ?? []).map(({ bufferView }) => {
      const view = gltf.bufferViews[bufferView];
      return createImageBitmap(new Blob([new Uint8Array(content, start(view), view.byteLength)]));
    }),
  );
  const primitives = gltf.meshes
    .flatMap((mesh) => mesh.primitives)
    .map(({ attributes, indices, material, mode = 4 }) => {
      const look = gltf.materials?.[material]?.pbrMetallicRoughness ?? {};
      return {
        mode,
        indices: accessed(indices),
        position: accessed(attributes.POSITION),
        colour: accessed(attributes.COLOR_0),
        place: accessed(attributes.TEXCOORD_0),
        tint: look.baseColorFactor ?? [1, 1, 1, 1],
        image: images[gltf.textures?.[look.baseColorTexture?.index]?.source],
      };
    });
  const corner = (pick, end) =>
    [0, 1, 2].map((axis) => pick(...primitives.map((each) => each.position[end][axis])));
  return { primitives, low: corner(Math.min, "min"), high: corner(Math.max, "max") };
}
