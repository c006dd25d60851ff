// The menu, and which page an address opens.

import { forgetAddresses } from "./blobs.js";
import { h, later, link, show, words } from "./dom.js";
import { collectionPage, collectionsPage } from "./pages/collections.js";
import { homePage } from "./pages/home.js";
import { jobPage, jobsPage } from "./pages/jobs.js";
import { modelPage, modelsPage } from "./pages/models.js";
import { operationPage } from "./pages/operation.js";
import { services } from "./schema.js";

// A page is called with its address's further parts, its query, and a signal for when it is left.
const PAGES = {
  "": [homePage],
  run: [homePage, operationPage],
  jobs: [jobsPage, jobPage],
  models: [modelsPage, modelPage],
  collections: [collectionsPage, collectionPage],
};

const main = document.querySelector("main");
const menu = document.getElementById("menu");
const narrow = matchMedia("(max-width: 900px)");
let leaving = new AbortController();

async function page(signal) {
  const [path, query] = location.hash.slice(2).split("?");
  const [name, ...parts] = path.split("/").map(decodeURIComponent);
  const make = Object.hasOwn(PAGES, name) && PAGES[name][parts.length ? 1 : 0];
  if (!make) throw new Error("The studio has no such page.");
  const content = await make(parts, new URLSearchParams(query), signal);
  document.title = `${content[0].textContent} · Shapewise`;
  return content;
}

function open() {
  leaving.abort();
  leaving = new AbortController();
  forgetAddresses();
  for (const anchor of document.querySelectorAll("nav a")) {
    const here = anchor.hash && `${location.hash.split("?")[0]}/`.startsWith(`${anchor.hash}/`);
    anchor.ariaCurrent = here ? "page" : null;
  }
  menu.open = !narrow.matches;
  show(main, later(page(leaving.signal)));
}

show(
  menu.querySelector("nav"),
  services.map(({ name, operations }) =>
    h(
      "section",
      {},
      h("h2", {}, words(name)),
      operations.map((each) => h("a", { href: link("run", name, each.name) }, words(each.name))),
    ),
  ),
);
document.getElementById("skip").onclick = () => main.focus();
narrow.onchange = () => (menu.open = !narrow.matches);
addEventListener("hashchange", () => {
  open();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
// A file that misses its target must not replace the studio.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
open();
