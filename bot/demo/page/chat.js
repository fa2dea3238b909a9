// A Mattermost client for several people at once: REST to act, and one websocket each to hear.

const POST_EVENTS = ["posted", "post_edited", "ephemeral_message"];

async function fetchOk(path, options) {
  const reply = await fetch(path, options);
  if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).message ?? reply.statusText);
  return reply;
}

export const fetchJson = async (path, options) => (await fetchOk(path, options)).json();

export const signedBy = (person) => ({ headers: { Authorization: `Bearer ${person.token}` } });

function api(person, path, body) {
  const sending = body && { method: "POST", body: JSON.stringify(body) };
  return fetchJson(`/api/v4${path}`, { ...signedBy(person), ...sending });
}

export class Chat {
  #posts = new Map();

  constructor(lab, onChange, onLost) {
    Object.assign(this, { lab, onChange, onLost });
  }

  /** Resolves once everyone is listening and has read what was said before. */
  connect() {
    return Promise.all(this.lab.people.map((person) => this.#listen(person)));
  }

  /** Oldest first. */
  posts(channel) {
    const wanted = [...this.#posts.values()].filter((post) => !channel || post.channel_id === channel);
    return wanted.sort((one, other) => one.create_at - other.create_at);
  }

  author(post) {
    return [...this.lab.people, ...this.lab.bots].find((each) => each.id === post.user_id);
  }

  /** Anyone can set these props, so they count only on a bot's post. */
  facts(post) {
    return (this.lab.bots.includes(this.author(post)) && post.props?.labquorum) || {};
  }

  async say(person, channel, message, root = "", props = {}) {
    this.#take([await api(person, "/posts", { channel_id: channel, message, root_id: root, props })]);
  }

  click(person, post, button) {
    return api(person, `/posts/${post.id}/actions/${button}`, {});
  }

  async file(person, id) {
    return (await fetchOk(`/api/v4/files/${id}`, signedBy(person))).blob();
  }

  #listen(person) {
    return new Promise((resolve) => {
      const socket = new WebSocket(`ws://${location.host}/api/v4/websocket`);
      const challenge = { seq: 1, action: "authentication_challenge", data: { token: person.token } };
      socket.onopen = () => socket.send(JSON.stringify(challenge));
      socket.onclose = this.onLost;
      socket.onmessage = (message) => {
        const { event, data } = JSON.parse(message.data);
        if (event === "hello") resolve(this.#readHistory(person));
        if (POST_EVENTS.includes(event)) this.#take([JSON.parse(data.post)]);
      };
    });
  }

  async #readHistory(person) {
    for (const channel of [this.lab.channel.id, person.desk_channel, person.proposer_channel]) {
      this.#take(Object.values((await api(person, `/channels/${channel}/posts?per_page=200`)).posts));
    }
  }

  #take(posts) {
    const news = posts.filter((post) => {
      const known = this.#posts.get(post.id);
      const shown = this.author(post) && ["", "system_ephemeral"].includes(post.type);
      return shown && (!known || post.edit_at > known.edit_at);
    });
    for (const post of news) this.#posts.set(post.id, post);
    if (news.length) this.onChange();
  }
}
