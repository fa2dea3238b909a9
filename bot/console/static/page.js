// Fetching this page anew, or another view of it, and sending its forms. One thing is under way at a time.
import { guardingButtons, morph } from "./morph.js";

const NEAR_THE_END = 80;

let turn = Promise.resolve();
const inTurn = (work) => (turn = turn.catch(() => {}).then(work));

/** Throws what to tell the reader, if it is no page of the console's. */
async function load(url, options, sent) {
  const reply = await fetch(url, options);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (reply.redirected) return location.assign(reply.url);
  if (!fresh.body.dataset.root) throw new Trouble(fresh.getElementById("trouble")?.textContent);
  const typedSince = sent instanceof HTMLFormElement && reply.ok ? finish(sent, options.body) : [];
  const logs = [...document.querySelectorAll("[data-follows]")];
  const following = logs.filter((each) => each.scrollHeight - each.scrollTop - each.clientHeight < NEAR_THE_END);
  if (sent instanceof HTMLFormElement && !sent.closest("#said")) document.getElementById("said").replaceChildren();
  guardingButtons(() => morph(document.body, fresh.body, sent), sent);
  for (const [field, text] of typedSince) {
    field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  document.title = fresh.title;
  if (sent && (fresh.body.dataset.url || sent === true)) history.replaceState(null, "", fresh.body.dataset.url || url);
  for (const each of sent ? logs : following) each.scrollTop = each.scrollHeight;
  document.dispatchEvent(new CustomEvent("drawn", { detail: { sent } }));
}

class Trouble extends Error {}

/** Empties a form that has been dealt with. Returns what was typed into it while it was under way. */
function finish(form, body) {
  const typedSince = [...form.querySelectorAll("textarea, input:is([type=text], :not([type]))")]
    .map((field) => [field, body.get(field.name)])
    .filter(([field, sent]) => field.value !== sent)
    .map(([field, sent]) => [field, field.value.startsWith(sent) ? field.value.slice(sent.length) : field.value]);
  HTMLFormElement.prototype.reset.call(form);
  for (let open = form; !typedSince.length && (open = open.closest("details[open]")); ) open.open = false;
  return typedSince;
}

async function saying(work) {
  const line = document.querySelector("[data-failed]");
  try {
    await inTurn(work);
    line.hidden = true;
  } catch (error) {
    line.textContent = (error instanceof Trouble && error.message) || line.dataset.text;
    line.hidden = false;
  }
}

export const refresh = () => inTurn(() => load(location.href));

export const visit = (url) => saying(() => load(url, {}, true));

export async function send(form) {
  if (form.hasAttribute("aria-busy")) return;
  const body = new URLSearchParams(new FormData(form));
  form.setAttribute("aria-busy", "true");
  await saying(() => load(location.href, { method: "POST", body }, form));
  form.removeAttribute("aria-busy");
}

/** For what the reader need not be told of, and that changes nothing under their hands. */
export const sendQuietly = (form) => inTurn(() => load(location.href, { method: "POST", body: new URLSearchParams(new FormData(form)) }));
