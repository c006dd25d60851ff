// Calls to the gateway. A refusal becomes an Error in the server's own words.

const KEY = "shapewise-key";
let asking = null;

export const address = (path) => new URL(`.${path}`, document.baseURI).href;

export const hasKey = () => Boolean(sessionStorage.getItem(KEY));

/** An address in which each `${value}` is escaped. */
export const route = (pieces, ...values) => String.raw(pieces, ...values.map(encodeURIComponent));

/** The error's `cause` is "unavailable" if the same call may work later. */
export async function send(path, { accept = "application/json", ...request } = {}) {
  for (;;) {
    const key = sessionStorage.getItem(KEY);
    const headers = { accept, ...(key && { authorization: `Bearer ${key}` }) };
    const response = await fetch(address(path), { ...request, headers }).catch((error) => {
      if (error.name === "AbortError") throw error;
      throw new Error("The server does not answer.", { cause: "unavailable" });
    });
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    const retry =
      response.status === 401 &&
      (sessionStorage.getItem(KEY) !== key || (await askForKey(key && problem.detail)));
    if (retry) continue;
    throw new Error(problem.detail ?? `The server answered ${response.status}.`, {
      cause: response.status > 501 && "unavailable",
    });
  }
}

export const get = async (path, request) => (await send(path, request)).json();

export const download = async (path, accept) => (await send(path, { accept })).blob();

/** One dialog, however many calls are waiting. Gives whether a key was entered. */
function askForKey(reason) {
  return (asking ??= new Promise((resolve) => {
    const dialog = document.getElementById("key");
    const input = dialog.querySelector("input");
    document.getElementById("key-reason").textContent = reason ?? "";
    input.value = dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem(KEY, input.value.trim());
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  }));
}
