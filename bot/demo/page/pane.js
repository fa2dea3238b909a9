// One side of the conversation: its threads, who is speaking, and the box to write in.
import { avatar, element, radio } from "./dom.js";
import { files } from "./files.js";
import { markdown } from "./markdown.js";
import { nameOf } from "./words.js";

const LINK_TO_CONSOLE = /^\[(?<label>[^\]]+)\]\(http:\/\/[\d.:]+\/(?<path>\w[^)]*)\)$/m;

/** The key of a post's label. Whatever a card approves has the outcome `booked`, though only a request is booked. */
function badgeOf({ outcome, request, topic, kind, state }) {
  if (outcome === "booked" && !request) return "approved";
  if (outcome === "info" && kind) return `kind_${kind}`;
  if (outcome === "info" && topic && state) return `state_${state}`;
  return outcome && `outcome_${outcome}`;
}

export class Pane {
  #drawn = new Map();
  #threads = new Map();
  #root = null;
  #direct = false;
  #read = new Set();

  /** `where` is "channel" or "desk". `attempt` runs a call, shows its failure, and says whether it worked. */
  constructor(where, speaker, shared) {
    Object.assign(this, { where, speaker, ...shared });
    const { lab } = shared;
    this.section = document.getElementById(where);
    this.section.append(document.getElementById("pane").content.cloneNode(true));
    this.log = this.#part(".log");
    this.box = this.#part(".write input");
    this.#part("h2").id = `${where}-title`;
    for (const each of [this.section, this.log]) each.setAttribute("aria-labelledby", `${where}-title`);
    for (const person of lab.people) {
      const role = element("small", { "data-word": `role_${person.role}` });
      const choose = () => this.speakAs(person);
      this.#part(".speaker .choice").append(radio(`${where}-speaker`, person === speaker, choose, nameOf(person), " ", role));
    }
    if (where === "channel") {
      const choices = [false, true].map((direct) => radio("place", !direct, () => this.speakAs(this.speaker, direct), element("span")));
      this.#part(".places").append(...choices);
      this.#part(".places").hidden = false;
    }
    this.#part("form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#send();
    });
    this.box.addEventListener("keydown", (event) => event.key === "Escape" && this.#replyTo(null));
    this.#part(".replying button").addEventListener("click", () => this.#replyTo(null));
    this.#part(".back").addEventListener("click", () => {
      this.speakAs(lab.people.find((person) => person.role === "pi"));
      this.log.focus();
    });
  }

  get channel() {
    if (this.where === "desk") return this.speaker.desk_channel;
    return this.#direct ? this.speaker.proposer_channel : this.lab.channel.id;
  }

  speakAs(person, direct = this.#direct) {
    const before = this.channel;
    [this.speaker, this.#direct] = [person, direct];
    this.section.querySelectorAll(".speaker input")[this.lab.people.indexOf(person)].checked = true;
    this.section.querySelectorAll(".places input").forEach((each, at) => (each.checked = at === Number(direct)));
    if (this.channel === before) return this.#label();
    this.#root = null;
    this.redraw();
  }

  redraw() {
    this.#drawn.clear();
    this.#threads.clear();
    this.log.replaceChildren();
    this.#label();
    this.update();
  }

  /** Only what is new or rewritten is touched, so focus stays put and a screen reader hears each post once. */
  update() {
    let newest = null;
    for (const post of this.chat.posts(this.channel)) {
      const drawn = this.#drawn.get(post.id);
      if (drawn?.post === post) continue;
      const article = drawn?.article ?? element("article", { tabindex: "-1" });
      const hadFocus = article.contains(document.activeElement);
      this.#draw(article, post);
      if (hadFocus) article.focus({ preventScroll: true });
      if (!drawn) this.#threadOf(post).append((newest = article));
      this.#drawn.set(post.id, { post, article });
      this.#read.add(post.id);
    }
    this.#labelPlaces();
    if (newest) this.#reveal(newest);
  }

  show(id) {
    const { article } = this.#drawn.get(id);
    article.querySelector(".actions") ? this.#reveal(article) : (this.log.scrollTop = article.offsetTop - 8);
    article.focus({ preventScroll: true });
  }

  #reveal(article) {
    // Not scrollIntoView: on a phone that would drag the whole page to whichever pane spoke last.
    const bottom = article.offsetTop + article.offsetHeight + 24 - this.log.clientHeight;
    this.log.scrollTop = article.querySelector(".picture, .actions") ? bottom : Math.min(article.offsetTop - 8, bottom);
  }

  #part(selector) {
    return this.section.querySelector(selector);
  }

  #label() {
    const say = (key) => this.words.say(key, { name: nameOf(this.speaker), text: this.#root?.message });
    const atDesk = this.where === "desk";
    const [place, whose] = [this.#direct ? "direct" : this.where, atDesk ? `_${this.speaker.role}` : ""];
    this.#part("h2").textContent = place === "channel" ? `~${this.lab.channel.name}` : say(`${place}_title`);
    this.#part("header p").textContent = say(`${place}_hint${whose}`);
    this.log.dataset.empty = say(`${place}_empty${whose}`);
    this.box.placeholder = say(`${place}_box`);
    this.#labelPlaces();
    this.box.setAttribute("aria-label", [this.box.placeholder, this.#root && say("replying")].filter(Boolean).join(". "));
    this.#part(".back").hidden = !atDesk || this.speaker.role === "pi";
    this.#part(".replying").hidden = !this.#root;
    this.#part(".replying span").textContent = say("replying");
  }

  #labelPlaces() {
    const count = this.chat.posts(this.speaker.proposer_channel).filter((post) => !this.#read.has(post.id)).length;
    const labels = [this.words.say("in_channel"), this.words.say(count ? "direct_unread" : "direct", { count })];
    this.section.querySelectorAll(".places span").forEach((each, at) => (each.textContent = labels[at]));
  }

  #threadOf(post) {
    const root = post.root_id || post.id;
    if (!this.#threads.has(root)) this.#threads.set(root, this.log.appendChild(element("div", { class: "thread" })));
    return this.#threads.get(root);
  }

  #draw(article, post) {
    const facts = this.chat.facts(post);
    const { outcome, card } = facts;
    const badge = badgeOf(facts);
    const ephemeral = post.type === "system_ephemeral";
    // Mattermost puts the clicker's id on the answer to a click, though the desk wrote it.
    const author = ephemeral ? this.lab.bots.at(-1) : this.chat.author(post);
    const name = author.role ? nameOf(author) : author.username;
    const heading = element(
      "div",
      { class: "byline" },
      element("b", {}, name),
      element("small", {}, this.words.say(author.role ? `role_${author.role}` : "bot")),
      element("time", {}, this.words.time(post.create_at || Date.now())),
      ephemeral && element("small", {}, this.words.say("only_you", { name: nameOf(this.speaker) })),
      badge && element("span", { class: "badge" }, this.words.say(badge)),
      !post.root_id && (this.channel === this.lab.channel.id || outcome === "card") && this.#replyButton(post, name),
    );
    const attached = files(post, (id) => this.chat.file(this.speaker, id), this);
    const link = outcome && post.message.match(LINK_TO_CONSOLE);
    const said = markdown(link ? post.message.replace(link[0], "") : post.message);
    const text = element("div", { class: "text" }, ...said, attached, link && this.#link(link.groups), this.#buttons(post));
    article.className = [card && "card", ephemeral && "ephemeral", post.root_id && "reply"].filter(Boolean).join(" ");
    if (outcome) Object.assign(article.dataset, { outcome, badge });
    article.replaceChildren(avatar(author.username), heading, text);
  }

  #replyButton(post, name) {
    const label = this.words.say("reply_to", { name, text: post.message.slice(0, 60) });
    const button = element("button", { class: "quiet", type: "button", "aria-label": label }, this.words.say("reply"));
    button.addEventListener("click", () => this.#replyTo(post));
    return button;
  }

  #link({ label, path }) {
    const button = element("button", { class: "quiet link", type: "button" }, label);
    button.addEventListener("click", () => this.console.show(this.speaker, path));
    return button;
  }

  #buttons(post) {
    const actions = (post.props?.attachments ?? []).flatMap((attachment) => attachment.actions ?? []);
    const buttons = actions.map((action) => {
      const button = element("button", { type: "button", class: action.style ?? "" }, action.name);
      button.addEventListener("click", () => this.attempt(() => this.chat.click(this.speaker, post, action.id)));
      return button;
    });
    return buttons.length ? element("div", { class: "actions" }, ...buttons) : null;
  }

  #replyTo(post) {
    this.#root = post;
    this.#label();
    this.box.focus();
  }

  async #send() {
    const text = this.box.value.trim();
    if (!text) return;
    this.box.value = "";
    const sent = await this.attempt(() => this.chat.say(this.speaker, this.channel, text, this.#root?.id));
    if (!sent) this.box.value ||= text;
  }
}
