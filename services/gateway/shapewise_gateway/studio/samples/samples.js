// What each operation can be tried on. The photographs are those that scikit-image installs.

import { download, get } from "../api.js";
import { fileOf } from "../blobs.js";
import { h } from "../dom.js";
import { ended } from "../pages/jobs.js";
import { operationNamed } from "../schema.js";
import { drawnClip } from "./clip.js";
import { SPECIES_NAMES, creature } from "./creatures.js";
import { drawnFacade } from "./facade.js";
import { drawnStreet } from "./street.js";

const COLLECTION = "sample-creatures";
const POSES = [1, 2, 3];
const OWN = "Made by Shapewise";

const PHOTOS = {
  Coffee: ["coffee.png", "Rachel Michetti, CC0"],
  Astronaut: ["astronaut.png", "NASA, public domain"],
  Cat: ["chelsea.png", "Stefan van der Walt, CC0"],
  Photographer: ["camera.png", "Lav Varshney, CC0"],
  Horse: ["horse.png", "Andreas Preuss, CC0"],
  Rocket: ["rocket.jpg", "SpaceX, public domain"],
};

async function photo(name) {
  const blob = await download(`/studio/photos/${name}`, "image/*");
  return new File([blob], name, { type: blob.type });
}

const single = (name) => {
  const [file, credit] = PHOTOS[name];
  return { name, credit, values: async () => ({ image: await photo(file) }) };
};

const drawn = (name, draw, field = "image") => ({
  name,
  credit: OWN,
  values: async () => ({ [field]: await draw() }),
});

const turned = (name, degrees, zoom) => ({
  name: `${name}, turned ${degrees}°`,
  credit: PHOTOS[name][1],
  async values() {
    const image = await photo(PHOTOS[name][0]);
    const bitmap = await createImageBitmap(image);
    const { width, height } = bitmap;
    const canvas = h("canvas", { width, height });
    const pen = canvas.getContext("2d");
    pen.setTransform(
      new DOMMatrix()
        .translate(width / 2, height / 2)
        .rotate(degrees)
        .scale(zoom),
    );
    pen.drawImage(bitmap, -width / 2, -height / 2);
    return { image, other: await fileOf(canvas, "turned.png") };
  },
});

const motorcycle = {
  name: "Motorcycle",
  credit: "Middlebury 2014 stereo set, by Scharstein and others",
  values: async () => ({
    image: await photo("motorcycle_left.png"),
    other: await photo("motorcycle_right.png"),
  }),
};

const eachSpecies = (values) =>
  SPECIES_NAMES.map((name) => ({
    name: name[0].toUpperCase() + name.slice(1),
    credit: OWN,
    values: (signal) => values(name, signal),
  }));

/** Search needs something to find, so the first such sample makes a collection. */
async function searchable(species, signal) {
  const { collections } = await get("/v1/mesh-retrieval/collections");
  const size = collections.find(({ name }) => name === COLLECTION)?.size ?? 0;
  if (size < SPECIES_NAMES.length * POSES.length) {
    const add = async (mesh) => {
      const values = [
        ["name", COLLECTION],
        ["meshes", mesh],
      ];
      const job = await ended(
        await (await operationNamed("mesh-retrieval add").call(values)).json(),
        signal,
      );
      if (job.error) throw new Error(job.error.detail);
    };
    await Promise.all(
      SPECIES_NAMES.flatMap((name) => POSES.map((pose) => add(creature(name, pose)))),
    );
  }
  return { name: COLLECTION, mesh: creature(species, 4) };
}

const SAMPLES = {
  "action recognize": [drawn("Drawn pull-up", drawnClip, "video")],
  "boundary detect": ["Coffee", "Astronaut", "Cat", "Photographer"].map(single),
  "boundary contours": ["Coffee", "Photographer", "Horse"].map(single),
  "symmetry detect": ["Horse", "Photographer", "Rocket"].map(single),
  "descriptor describe": ["Astronaut", "Cat"].map(single),
  "descriptor match": [turned("Astronaut", 40, 1.4), turned("Coffee", 120, 1.7)],
  "descriptor flow": [motorcycle, turned("Cat", 4, 1.1)],
  "descriptor stereo": [motorcycle],
  "detection detect": [drawn("Drawn street", drawnStreet)],
  "facade-parser parse": [drawn("Drawn facade", drawnFacade)],
  "mesh-retrieval describe": eachSpecies(async (name) => ({ mesh: creature(name, 1) })),
  "mesh-retrieval correspond": eachSpecies(async (name) => ({
    mesh: creature(name, 1),
    other: creature(name, 2),
  })),
  "mesh-retrieval search": eachSpecies(searchable),
};

export const samplesFor = (operation) => SAMPLES[operation.title] ?? [];
