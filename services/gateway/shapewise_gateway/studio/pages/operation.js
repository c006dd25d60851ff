// One operation: its form beside its result.

import { button, h, later, link, prose, show, words } from "../dom.js";
import { acceptDrops } from "../forms/controls.js";
import { editors } from "../forms/editors.js";
import { Form } from "../forms/form.js";
import { samplesFor } from "../samples/samples.js";
import { operationNamed } from "../schema.js";
import { snippets } from "../snippets.js";
import { resultView } from "../views/result.js";
import { jobView } from "./jobs.js";

let handed = [];

/** Open an operation's page with these files in its first file fields. */
export function openWith(title, files) {
  handed = files;
  location.hash = link("run", ...title.split(" "));
}

export function operationPage([service, name], query, leaving) {
  const operation = operationNamed(`${service} ${name}`);
  if (!operation) throw new Error("This server has no such operation.");
  const form = new Form(operation);
  const samples = samplesFor(operation);
  const fileFields = operation.fields.filter((field) => field.format === "binary");
  const output = h("section", { class: "output", "aria-label": "Result" });
  let running = new AbortController();

  /** Put something new where the result goes, and stop the work for what was there. */
  function present(make) {
    running.abort();
    running = new AbortController();
    show(output, later(make(AbortSignal.any([running.signal, leaving]))));
  }

  async function answer(signal) {
    const values = form.values();
    const response = await operation.call(values, { signal });
    const body = await response.json();
    if (response.status === 202) return [jobView(body, signal), snippets(operation, values)];
    const rendering = async (accept) => (await operation.call(values, { accept, signal })).blob();
    const context = { operation, answer: body, inputs: new Map(values), rendering };
    return [resultView(context, timing(response.headers)), snippets(operation, values)];
  }

  const run = () => form.element.reportValidity() && present(answer);

  function runIfComplete() {
    const complete = operation.fields.every(
      (field) => !field.required || form.get(field.name).length,
    );
    if (complete && !operation.job && form.get(fileFields[0]?.name).length) run();
  }

  function take(files) {
    fileFields
      .slice(0, files.length)
      .forEach((field, index) => form.set(field.name, [files[index]]));
    runIfComplete();
  }

  const trySample = (sample) =>
    present(async (signal) => {
      const values = await sample.values(signal);
      signal.throwIfAborted();
      for (const field of fileFields) form.set(field.name, []);
      for (const [name, value] of Object.entries(values)) form.set(name, [value].flat());
      return answer(signal);
    });

  const edit = (label, editor) =>
    button(label, () => present(async () => editor(run)), { class: "quiet" });

  form.element.onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  form.element.addEventListener("filechosen", runIfComplete);
  form.element.append(
    h(
      "div",
      { class: "buttons" },
      h("button", { class: "primary" }, operation.job ? "Start the job" : "Run"),
      Object.entries(editors(operation, form)).map(([label, editor]) => edit(label, editor)),
    ),
  );
  const hint = fileFields.length ? "Drop your files here." : "The result will appear here.";
  show(output, h("p", { class: "empty" }, hint, samples.length > 0 && " Or click a sample."));
  for (const field of new Set(query.keys())) {
    if (!fileFields.some(({ name }) => name === field)) form.set(field, query.getAll(field));
  }
  const chosen = samples.find((sample) => sample.name === query.get("sample"));
  if (chosen) trySample(chosen);
  else take(handed.splice(0));

  return [
    h("h1", {}, `${words(service)}: ${name}`),
    h("p", { class: "lead" }, prose(operation.description)),
    samples.length > 0 &&
      h(
        "div",
        { class: "samples", role: "group", "aria-label": "Samples" },
        samples.map((each) => button(each.name, () => trySample(each), { title: each.credit })),
      ),
    h("div", { class: "workbench" }, form.element, acceptDrops(output, take)),
  ];
}

function timing(headers) {
  const milliseconds = headers.get("server-timing")?.match(/dur=([\d.]+)/)?.[1];
  return milliseconds ? `Computed in ${Math.ceil(milliseconds)} ms` : "From the cache";
}
