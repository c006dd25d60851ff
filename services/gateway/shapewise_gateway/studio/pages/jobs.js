// The list of jobs, and one job from queued to its result.

import { download, get, route, send } from "../api.js";
import { action, complaint, h, later, link, show, table, words } from "../dom.js";
import { operationNamed } from "../schema.js";
import { resultView } from "../views/result.js";

const LOOK_MILLISECONDS = 400;
const LIST_MILLISECONDS = 2000;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const badge = (job) => h("span", { class: `badge ${job.state}` }, job.state);
const when = (time) => new Date(time).toLocaleString();

export async function jobsPage(_, query, leaving) {
  const place = h("div");
  let shown;
  async function refresh() {
    const page = await get(route`/v1/jobs?page_token=${query.get("before") ?? ""}`);
    const row = (job) => [
      h("a", { href: link("jobs", job.id) }, words(job.operation), job.batch && " (batch)"),
      badge(job),
      job.error?.detail ?? job.stage,
      when(job.created),
    ];
    const busy = place.contains(document.activeElement); // Redrawing would drop the focus.
    if (busy || shown === JSON.stringify(page)) return;
    shown = JSON.stringify(page);
    show(
      place,
      page.jobs.length
        ? table(["Operation", "State", "Detail", "Submitted"], page.jobs.map(row))
        : h("p", { class: "empty" }, "No jobs yet. Training, evaluation and batches appear here."),
      page.next_page_token &&
        h("a", { href: route`#/jobs?before=${page.next_page_token}` }, "Older"),
    );
  }
  await refresh();
  (async () => {
    while ((await pause(LIST_MILLISECONDS), !leaving.aborted)) await refresh();
  })().catch((error) => place.prepend(complaint(error)));
  return [h("h1", {}, "Jobs"), place];
}

export async function jobPage([id], _, leaving) {
  const job = await get(route`/v1/jobs/${id}`);
  return [
    h("h1", {}, words(job.operation)),
    h("p", { class: "lead" }, `Submitted ${when(job.created)}`),
    h("section", { class: "output" }, jobView(job, leaving)),
  ];
}

/** The job once it has ended. It is followed through a restart of the server. */
export async function ended(job, leaving, hear = () => {}) {
  while ((hear(job), !job.finished)) {
    await pause(LOOK_MILLISECONDS);
    leaving.throwIfAborted();
    job = await get(route`/v1/jobs/${job.id}`).catch((error) => {
      if (error.cause !== "unavailable") throw error;
      return { ...job, stage: error.message };
    });
  }
  return job;
}

export function jobView(job, leaving) {
  const path = route`/v1/jobs/${job.id}`;
  const [state, stage, outcome] = [h("span", { role: "status" }), h("span"), h("div")];
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const cancel = action("Cancel the job", () => send(`${path}/cancel`, { method: "POST" }));
  const hear = (now) => {
    if (state.textContent !== now.state) show(state, badge(now));
    show(stage, now.stage, now.seconds_left > 0 && `, about ${duration(now.seconds_left)} left`);
    bar.value = now.progress;
    bar.hidden = cancel.hidden = stage.hidden = Boolean(now.finished);
  };
  const result = async () => {
    const operation = operationNamed(job.operation) ?? { title: job.operation, renderings: [] };
    return resultView({
      operation: job.batch ? { ...operation, renderings: ["application/zip"] } : operation,
      answer: await get(`${path}/result`),
      inputs: new Map(),
      rendering: (type) => download(`${path}/result`, type),
    });
  };
  ended(job, leaving, hear).then(
    (now) => {
      if (now.error) show(outcome, complaint(new Error(now.error.detail)));
      else if (now.state === "succeeded") show(outcome, later(result()));
    },
    (error) => show(outcome, complaint(error)),
  );
  const name = h("a", { href: link("jobs", job.id) }, `Job ${job.id.slice(-8)}`);
  return [h("div", { class: "job" }, name, state, stage, cancel), bar, outcome];
}

const duration = (seconds) =>
  seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
