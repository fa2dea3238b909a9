// The real console in a frame, as whichever of the demo's people is chosen.
import { fetchJson, signedBy } from "./chat.js";
import { radio } from "./dom.js";
import { nameOf } from "./words.js";

export class Console {
  #section = document.getElementById("console");
  #path = "";

  constructor(person, { lab, words, attempt }) {
    Object.assign(this, { person, lab, words, attempt });
    const choices = lab.people.map((each) => radio("console", each === person, () => this.show(each), nameOf(each)));
    this.#section.querySelector(".choice").append(...choices);
  }

  async show(person, path = "") {
    [this.person, this.#path] = [person, path];
    this.#section.querySelectorAll(".choice input")[this.lab.people.indexOf(person)].checked = true;
    await this.attempt(() => fetchJson("/demo/console", { method: "POST", ...signedBy(person) }));
    const url = new URL(path, `http://${location.hostname}:${this.lab.console_port}/`);
    url.searchParams.set("lang", this.words.language);
    this.#section.querySelector("iframe").src = this.#section.querySelector("header a").href = url.href;
    if (path) this.#section.scrollIntoView({ block: "nearest" });
  }

  redraw() {
    this.#section.querySelector("iframe").title = this.words.say("console");
    this.show(this.person, this.#path);
  }
}
