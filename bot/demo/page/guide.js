// The suggested messages. Progress is read from the posts themselves, so it survives a reload.
import { fetchJson, signedBy } from "./chat.js";
import { element, radio, remember } from "./dom.js";
import { fill } from "./words.js";

const SUBJECTS = ["card", "request", "topic"];
const WATCH_EVERY_MS = 1500;

const plain = (text) => text.toLowerCase().replace(/[\s\p{P}]/gu, "");

export class Guide {
  #section = document.getElementById("guide");
  #buttons = new Map();
  #sending = new Set();
  #agents = { started: false, mishaps: [] };

  constructor(panes, { lab, chat, words, attempt }) {
    const story = lab.stories[Number(new URLSearchParams(location.search).get("story"))] ?? lab.stories[0];
    Object.assign(this, { panes, lab, chat, words, attempt, story });
    this.#watchAgents();
  }

  redraw() {
    const choices = this.lab.stories.map((story) => {
      const choose = () => {
        this.story = story;
        remember("story", this.lab.stories.indexOf(story));
        this.#list();
      };
      return radio("story", story === this.story, choose, story.title[this.words.language]);
    });
    this.#section.querySelector(".choice").replaceChildren(...choices);
    this.#list();
  }

  update() {
    const { language } = this.words;
    const next = this.story.steps.find((step) => !this.#progress(step).done && this.#progress(step).possible);
    for (const [step, button] of this.#buttons) {
      const { done, possible, text, earlier } = this.#progress(step);
      const waiting = () => {
        const onlyTheCard = this.#progress(earlier).reply;
        return this.words.say(onlyTheCard ? "step_waits_for_card" : "step_waits", { step: earlier.title[language] });
      };
      button.querySelector(".says").textContent = possible ? text : waiting();
      button.querySelector(".unseen").textContent = done ? this.words.say("step_done") : "";
      button.classList.toggle("done", done);
      button.setAttribute("aria-disabled", !possible);
      button.setAttribute("aria-current", step === next && "step");
    }
    const mishaps = this.#agents.mishaps.map((each) => this.words.say(`agents_${each.what}`, each)).join("\n");
    const line = document.getElementById("mishaps");
    if (line.textContent !== mishaps) line.textContent = mishaps;
  }

  #list() {
    this.#buttons = new Map(this.story.steps.map((step) => [step, this.#button(step)]));
    const items = [...this.#buttons.values()].map((button) => element("li", {}, button));
    this.#section.querySelector("ol").replaceChildren(...items);
    this.update();
  }

  #button(step) {
    const title = element("b", {}, step.title[this.words.language]);
    const parts = [title, element("span", { class: "says" }), element("span", { class: "unseen" })];
    const button = element("button", { type: "button", "data-step": step.id }, ...parts);
    button.addEventListener("click", () => this.#play(step));
    return button;
  }

  /** `reply` is the post that the step brought about. */
  #progress(step) {
    const posts = this.chat.posts();
    const facts = (post) => (post ? this.chat.facts(post) : {});
    const earlier = this.story.steps.find((each) => each.id === step.follows);
    const before = earlier && this.#progress(earlier);
    const template = (step.say ?? step.shows)[this.words.language];
    if (!step.say) {
      const wanted = Object.entries(step.sees ?? { kind: "proposal" });
      const later = earlier && !before.reply ? [] : posts.slice(posts.indexOf(before?.reply) + 1);
      const reply = later.find((post) => wanted.every(([name, value]) => facts(post)[name] === value));
      const isStarting = step.starts_agents && this.#agents.started && !this.#agents.mishaps.length;
      const text = isStarting && !reply ? this.words.say("step_starting") : template;
      return { earlier, reply, possible: !earlier || before.done, done: Boolean(reply), text };
    }
    const named = facts(before?.reply);
    const shares = (post, name) => named[name] && facts(post)[name] === named[name];
    const card = posts.findLast((post) => facts(post).card && SUBJECTS.some((name) => shares(post, name)));
    const values = { request: named.request, card: facts(card).card };
    const known = [...template.matchAll(/\{(\w+)\}/g)].every(([, name]) => values[name]);
    const text = fill(template, values);
    const replyTo = (sent) => sent && posts.findLast((post) => facts(post).reply_to === sent.id);
    const wentAsMeant = (post) => ["outcome", "code"].every((name) => facts(replyTo(post))[name] === step[name]);
    // A step may be typed by hand: word for word, or in other words that end the same way.
    const person = this.lab.people.find((each) => each.username === step.who);
    const places = step.where === "desk" ? [person.desk_channel] : [this.lab.channel.id, person.proposer_channel];
    const typed = (earlier && !before.reply ? [] : posts.slice(posts.indexOf(before?.sent ?? before?.reply) + 1)).filter(
      (post) => post.user_id === person.id && places.includes(post.channel_id) && !post.props?.demo_step,
    );
    const tries = [
      ...posts.filter((post) => post.props?.demo_step === step.id),
      ...typed.filter((post) => plain(post.message) === plain(text) || (step.outcome !== "info" && wentAsMeant(post))),
    ];
    const sent = tries.find(wentAsMeant) ?? tries.at(-1);
    const answersCard = template.startsWith("{card}") && step.outcome !== "refused";
    const answeredCard = answersCard && facts(card).outcome !== "card" ? card : undefined;
    const reply = replyTo(sent) ?? answeredCard;
    return {
      earlier,
      sent,
      reply,
      possible: Boolean(!earlier || (before.reply && known)),
      done: Boolean(sent || reply),
      text,
      person,
      failed: Boolean(replyTo(sent)) && !wentAsMeant(sent),
      root: step.in_thread && before.sent ? before.sent.root_id || before.sent.id : "",
    };
  }

  async #play(step) {
    const { possible, text, root, reply, sent, person, failed } = this.#progress(step);
    if (!possible || this.#sending.has(step)) return;
    const pane = this.panes[step.where ?? "channel"];
    pane.section.scrollIntoView({ block: "nearest" });
    pane.speakAs(person ?? pane.speaker, Boolean(person && sent?.channel_id === person.proposer_channel));
    this.#sending.add(step);
    if ((sent || reply) && !failed) pane.show(step.starts_agents ? reply.root_id : (reply ?? sent).id);
    else if (step.say) await this.attempt(() => this.chat.say(person, pane.channel, text, root, { demo_step: step.id }));
    else if (step.starts_agents) await this.#startAgents();
    this.#sending.delete(step);
  }

  async #startAgents() {
    const owner = this.lab.people.find((person) => person.role === "pi");
    const path = `/demo/agents?language=${this.words.language}`;
    this.panes.desk.speakAs(owner);
    if (await this.attempt(() => fetchJson(path, { method: "POST", ...signedBy(owner) }))) await this.#watchAgents();
  }

  async #watchAgents() {
    clearTimeout(this.timer);
    this.#agents = await fetchJson("/demo/agents").catch(() => this.#agents);
    this.update();
    if (this.#agents.started) this.timer = setTimeout(() => this.#watchAgents(), WATCH_EVERY_MS);
  }
}
