// Listens for changes. A browser allows few connections to one host, so one tab listens for all the others.
import { refresh } from "./page.js";

const RETRY_MS = 1500;
const SILENCE_MS = 75_000; // Something changes at least once a minute.

const url = new URL(`${document.body.dataset.root}events`, location.href).href;
const tabs = new BroadcastChannel(url);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const showOffline = (offline) => (document.querySelector("[data-offline]").hidden = !offline);
let isBehind = false;
let isCatchingUp = false;

async function catchUp() {
  isBehind = true;
  if (isCatchingUp) return;
  isCatchingUp = true;
  while (isBehind) {
    isBehind = false;
    const began = performance.now();
    try {
      await refresh();
      showOffline(false);
      await pause(150 + 3 * (performance.now() - began)); // A slow page must not keep the server busy.
    } catch {
      showOffline((isBehind = true));
      await pause(RETRY_MS);
    }
  }
  isCatchingUp = false;
}

const hear = (news) => (news === "lost" ? showOffline(true) : catchUp());

function tell(news) {
  tabs.postMessage(news);
  hear(news);
}

function listenUntilLost() {
  return new Promise((resolve) => {
    const source = new EventSource(url);
    let timer = setTimeout(lose, SILENCE_MS);
    function lose() {
      // If it was refused, the session may be over, which fetching the page finds out.
      tell(source.readyState === EventSource.CLOSED ? "changed" : "lost");
      clearTimeout(timer);
      source.close();
      removeEventListener("offline", lose);
      resolve();
    }
    source.onerror = lose;
    addEventListener("offline", lose);
    source.onmessage = () => {
      clearTimeout(timer);
      timer = setTimeout(lose, SILENCE_MS);
      tell("changed");
    };
  });
}

export function stayLive() {
  tabs.onmessage = ({ data }) => hear(data);
  document.addEventListener("visibilitychange", () => document.hidden || catchUp());
  navigator.locks.request(url, async () => {
    for (;;) {
      await listenUntilLost();
      await pause(RETRY_MS);
    }
  });
  catchUp(); // Another tab may be the one that listens, and have heard something while this one loaded.
}
