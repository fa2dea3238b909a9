// Goes on by itself once the code has been confirmed, and shows a new one when it has run out.
const ASK_EVERY_MS = 1500;

async function ask() {
  try {
    const reply = await fetch(location.href, { method: "POST" });
    if (reply.redirected) return location.assign(reply.url);
    const code = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("code")?.textContent;
    if (code && code !== document.getElementById("code").textContent) document.getElementById("code").textContent = code;
  } catch {
    // The server may be restarting.
  }
  setTimeout(ask, ASK_EVERY_MS);
}

setTimeout(ask, ASK_EVERY_MS);
