// Dragging on the calendar asks for time, or moves or resizes one's own. It only fills in the form.
import { visit } from "./page.js";

const SNAP = 15;
const DAY = 24 * 60;
const HOLD_MS = 300; // A finger that moves sooner is scrolling.
const SLACK = 6;

let drag = null;
let justDragged = false;

// Times are minutes on the lab's wall clock, whatever the browser's zone.
const minutesOf = (text) => Date.parse(`${text}Z`) / 60_000;
const textOf = (minutes) => new Date(minutes * 60_000).toISOString().slice(0, 16);
const midnightOf = (column) => minutesOf(`${column.dataset.day}T00:00`);

function timeAt(column, y) {
  const { firstHour, hours } = column.closest(".timetable").dataset;
  const box = column.getBoundingClientRect();
  const share = Math.min(1, Math.max(0, (y - box.top) / box.height));
  return midnightOf(column) + (Number(firstHour) + share * hours) * 60;
}

function wanted({ clientX, clientY }) {
  const { own, resizes, from } = drag;
  const under = own && !resizes && document.elementFromPoint(clientX, clientY)?.closest(".day[data-day]");
  const column = (drag.column = under || drag.column);
  const to = timeAt(column, clientY);
  if (!own) {
    const start = Math.floor(Math.min(from, to) / SNAP + 0.2) * SNAP;
    return [start, drag.moved ? Math.max(start + SNAP, Math.round(Math.max(from, to) / SNAP) * SNAP) : start + 60];
  }
  const [start, end] = [own.dataset.start, own.dataset.end].map(minutesOf);
  const by = Math.round((to - from) / SNAP) * SNAP;
  return resizes ? [start, Math.max(start + SNAP, end + by)] : [start + by, end + by];
}

function preview(event) {
  const [start, end] = wanted(event);
  const first = midnightOf(drag.column) + drag.column.closest(".timetable").dataset.firstHour * 60;
  const ghost = (drag.ghost ??= document.createElement("div"));
  const top = Math.max(0, Math.round((start - first) / 5));
  const size = Math.min(DAY / 5, Math.round((end - first) / 5) - top);
  ghost.className = "block";
  ghost.textContent = `${textOf(start).slice(11)}–${textOf(end).slice(11)}`;
  Object.assign(ghost.dataset, { kind: "draft", dragged: "", top, size, lane: 0, lanes: 1 });
  drag.column.append(ghost);
}

function stop() {
  clearTimeout(drag?.timer);
  drag?.ghost?.remove();
  drag = null;
}

function begin(event) {
  stop();
  justDragged = false;
  const column = event.target.closest(".day[data-day]");
  const own = event.target.closest(".block.own");
  if (!column || event.button) return;
  const resizes = event.target.matches(".handle");
  const isHeld = event.pointerType !== "touch" || resizes;
  drag = { column, own, resizes, isHeld, x: event.clientX, y: event.clientY, from: timeAt(column, event.clientY) };
  if (!isHeld) drag.timer = setTimeout(() => (drag.isHeld = true) && preview(event), HOLD_MS);
}

function move(event) {
  if (!drag || (!drag.moved && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < SLACK)) return;
  if (!drag.isHeld) return stop();
  drag.moved = true;
  preview(event);
}

async function end(event) {
  if (!drag || (drag.own && !drag.moved)) return stop(); // That is a click on its link.
  const [start, until] = wanted(event).map(textOf);
  const url = new URL(document.getElementById("scroller").dataset.view, location.href);
  const { request, starting } = drag.own?.dataset ?? {};
  const draft = { instrument: drag.column.dataset.instrument, start, end: until, request, starting };
  for (const [name, value] of Object.entries(draft)) if (value) url.searchParams.set(name, value);
  justDragged = true;
  stop();
  await visit(url.href);
}

/** With the start, the end moves too. */
function keepTheLength({ target }) {
  const end = target.name === "start" && target.closest("#ask") && target.form.elements.end;
  const by = minutesOf(target.value) - minutesOf(target.dataset.was ?? target.defaultValue);
  if (!end || Number.isNaN(by)) return;
  if (end.value) end.value = textOf(minutesOf(end.value) + by);
  target.dataset.was = target.value;
}

export function allowDragging() {
  document.addEventListener("pointerdown", begin);
  document.addEventListener("pointermove", move);
  document.addEventListener("pointerup", end);
  document.addEventListener("pointercancel", stop);
  document.addEventListener("change", keepTheLength);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && stop());
  document.addEventListener("touchmove", (event) => drag?.isHeld && event.preventDefault(), { passive: false });
  document.addEventListener("contextmenu", (event) => drag?.timer && event.preventDefault());
  const swallow = (event) => {
    if (justDragged && event.target.closest(".day")) event.preventDefault();
    justDragged = false;
  };
  document.addEventListener("click", swallow, { capture: true });
}
