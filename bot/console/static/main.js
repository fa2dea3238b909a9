// Every page works without this. With it, forms are sent in place and the page stays current.
import { allowDragging } from "./dragging.js";
import { stayLive } from "./live.js";
import { send, sendQuietly, visit } from "./page.js";

const TOAST_MS = 12_000;
const WORK_BEGINS = 7.5;

const one = (selector) => document.querySelector(selector);

function reveal(element, focused = element) {
  element?.scrollIntoView({ block: "nearest" });
  focused?.focus({ preventScroll: true });
}

function markAsRead() {
  if (one("#form-read") && !document.hidden) sendQuietly(one("#form-read")).catch(() => {});
}

/** What was dragged or opened last counts, whatever was chosen in the form before. */
function showTheDraft() {
  for (const field of document.querySelectorAll("#ask :is(select, [type=datetime-local])")) {
    field.value = field.defaultValue ?? (field.querySelector("[selected]") ?? field.options[0]).value;
    delete field.dataset.was;
  }
}

/** Takes the reader to what has come of their last step. */
function afterAStep(sent) {
  const toast = one(".toast");
  if (toast?.dataset.card) reveal(document.getElementById(toast.dataset.card));
  else if (one(".secret")) reveal(one(".secret"));
  else if (sent === true) reveal(one("#ask[data-drafting]"), one("#ask[data-drafting] input[name=start]"));
  else if (toast?.querySelector("form")) toast.querySelector("form button").focus();
  if (toast && toast.dataset.outcome !== "refused" && !toast.querySelector("form")) {
    const said = toast.textContent;
    setTimeout(() => toast.textContent === said && !toast.matches(":hover") && toast.remove(), TOAST_MS);
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || form.hasAttribute("data-leaves")) return;
  event.preventDefault();
  if (!event.submitter?.hasAttribute("aria-disabled")) send(form);
});

document.addEventListener("click", async (event) => {
  const target = event.target.closest("[data-visit], [data-dismiss], [data-copy]");
  if (!target || event.defaultPrevented || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (target.matches("[data-clears]")) one("#ask form").reset();
  if (target.matches("[data-visit]")) return visit(target.href);
  if (target.matches("[data-dismiss]")) return one("#said").replaceChildren();
  await navigator.clipboard.writeText(document.getElementById(target.dataset.copy).textContent);
  target.textContent = target.dataset.done;
});

document.addEventListener("change", ({ target }) => {
  // A date that is being typed changes with each digit, so that waits for Enter.
  if (target.form?.hasAttribute("data-at-once") && !isTyping) target.form.requestSubmit();
});
let isTyping = false;
document.addEventListener("pointerdown", () => (isTyping = false));
document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey } = event;
  isTyping = true;
  const sends = target.form?.hasAttribute("data-at-once") || (target.matches("textarea") && (ctrlKey || metaKey));
  if (key === "Enter" && sends) target.form.requestSubmit();
});
document.addEventListener(
  "toggle",
  ({ target }) => target.open && target.contains(document.activeElement) && target.querySelector(":scope > form :is(textarea, input:not([type=hidden]))")?.focus(),
  { capture: true },
);
document.addEventListener("drawn", ({ detail }) => {
  if (detail.sent === true) showTheDraft();
  if (detail.sent) afterAStep(detail.sent);
  markAsRead();
});

document.documentElement.classList.add("scripted");
if (document.body.dataset.url) history.replaceState(null, "", document.body.dataset.url + location.hash);
for (const log of document.querySelectorAll("[data-follows]")) if (!location.hash) log.scrollTop = log.scrollHeight;
if (one("#scroller .day")) {
  const { firstHour, hours } = one("#scroller .timetable").dataset;
  const marked = one("#scroller :is(.marked, [data-kind=draft])");
  const column = marked?.closest(".column") ?? one("#scroller .today");
  if (column) one("#scroller").scrollLeft = column.offsetLeft - one("#scroller .column").offsetLeft;
  one("#scroller").scrollTop = marked ? marked.offsetTop - 60 : ((WORK_BEGINS - firstHour) / hours) * one("#scroller .day").offsetHeight;
}
if (one("#form-welcome")) one("[name=timezone]").value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
allowDragging();
stayLive();
