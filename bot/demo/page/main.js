import { Chat, fetchJson } from "./chat.js";
import { Console } from "./console.js";
import { element, remember } from "./dom.js";
import { Guide } from "./guide.js";
import { Pane } from "./pane.js";
import { Words } from "./words.js";

const RETRY_MS = 2000;

const lab = await fetchJson("/demo/lab");
const words = new Words(lab);
const chat = new Chat(lab, update, waitForTheDemo);
const playing = (role) => lab.people.find((person) => person.role === role);
const shared = { lab, chat, words, attempt, console: new Console(playing("pi"), { lab, words, attempt }) };
const panes = {
  channel: new Pane("channel", playing("student"), shared),
  desk: new Pane("desk", playing("pi"), shared),
};
const views = [panes.channel, panes.desk, new Guide(panes, shared)];
const trouble = document.getElementById("trouble");
let lastEvent = 0;
let offline = false;
let isDeskInSight = true;

async function attempt(call) {
  try {
    await call();
    if (!offline) trouble.textContent = "";
    return true;
  } catch (error) {
    if (!offline) trouble.textContent = words.say("failed", { reason: error.message });
    return false;
  }
}

/** The bots say something about every event, so a post is the cue to look for new ones. */
function update() {
  for (const view of views) view.update();
  announceCard();
  showNewEvents().catch(waitForTheDemo);
}

/** Where the PI's desk is out of sight, as on a phone, a card that waits there is one tap away. */
function announceCard() {
  const pi = playing("pi");
  const card = chat.posts(pi.desk_channel).findLast((post) => chat.facts(post).outcome === "card");
  const news = document.getElementById("news");
  const wanted = card && !(isDeskInSight && panes.desk.speaker === pi) ? card.id + words.language : "";
  if (news.dataset.of === wanted) return;
  news.dataset.of = wanted;
  if (!wanted) return news.replaceChildren();
  const button = element("button", { type: "button", class: "primary" }, words.say("card_waits", { card: chat.facts(card).card }));
  button.addEventListener("click", () => {
    panes.desk.speakAs(pi);
    panes.desk.section.scrollIntoView();
    panes.desk.show(card.id);
    announceCard();
  });
  news.replaceChildren(button);
}

async function showNewEvents() {
  const list = document.querySelector("#ledger ol");
  for (const event of await fetchJson(`/demo/events?after=${lastEvent}`)) {
    if (event.seq <= lastEvent) continue;
    lastEvent = event.seq;
    const cell = (name, text) => element("span", { class: name }, text);
    const cells = [cell("seq", `#${event.seq}`), cell("type", event.type), cell("summary", event.summary)];
    list.prepend(element("li", { "data-type": event.type }, ...cells, cell("hash", event.hash.slice(0, 12))));
    list.scrollTop = 0;
  }
}

/** A demo that was started again has new people and tokens, so the page starts afresh too. */
function waitForTheDemo() {
  if (offline) return;
  offline = true;
  trouble.textContent = words.say("offline");
  const retry = () => setTimeout(() => fetchJson("/demo/lab").then(() => location.reload(), retry), RETRY_MS);
  retry();
}

/** Cards come in the language that their reader last wrote in, so the PI says something in the page's. */
function switchThePisLanguage() {
  const pi = playing("pi");
  const last = chat.posts(pi.desk_channel).findLast((post) => post.props?.demo_language);
  if ((last?.props.demo_language ?? lab.language) === words.language) return;
  attempt(() => chat.say(pi, pi.desk_channel, words.say("pi_opening"), "", { demo_language: words.language }));
}

function redraw() {
  words.translatePage();
  for (const view of [...views, shared.console]) view.redraw();
  announceCard();
  switchThePisLanguage();
}

for (const choice of document.querySelectorAll("#language input")) {
  choice.checked = choice.value === words.language;
  choice.addEventListener("change", () => {
    words.language = choice.value;
    remember("lang", choice.value);
    redraw();
  });
}
const noteSight = (seen) => {
  isDeskInSight = seen.at(-1).intersectionRatio > 0.6;
  announceCard();
};
new IntersectionObserver(noteSight, { threshold: 0.6 }).observe(panes.desk.log);
await chat.connect();
await showNewEvents();
document.body.classList.add("ready");
redraw();
