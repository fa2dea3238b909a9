// Brings a page up to date in place, so that focus, scrolling and whatever someone is typing stay as they are.

const FRESH_MS = 800;

const idOf = (node) => node.getAttribute?.("id"); // A form's field may be called "id".
const keyOf = (node) => idOf(node) ?? `${node.nodeName} ${node.getAttribute?.("name") ?? node.classList?.[0] ?? ""}`;
const edited = new WeakSet();
const holdsAnEdit = (node) => [node, ...(node.querySelectorAll?.("form") ?? [])].some((each) => edited.has(each));

document.addEventListener("input", ({ target }) => target.form && edited.add(target.form));
document.addEventListener("reset", ({ target }) => edited.delete(target));

/**
 * `sent` is the form whose answer this is, or true for a link that was followed. A form that is being filled in is
 * otherwise left alone altogether, so it still names the revision that was on the page when its writer began.
 */
export function morph(old, fresh, sent) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const kept = old.getAttribute("data-kept");
  if (kept === "" || (kept && !sent) || (edited.has(old) && sent !== true && sent !== old)) return;
  const before = old.defaultValue ?? old.querySelector?.(":scope > [selected]")?.value;
  copyAttributes(old, fresh);
  morphChildren(old, fresh, sent);
  const after = old.defaultValue ?? old.querySelector?.(":scope > [selected]")?.value;
  if (after !== before) old.value = after ?? old.options[0]?.value;
}

function copyAttributes(old, fresh) {
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !["open", "aria-disabled"].includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}

function morphChildren(old, fresh, sent) {
  const served = [...old.childNodes].filter((each) => !each.hasAttribute?.("data-dragged"));
  const waiting = Map.groupBy(served, keyOf);
  const pairs = [...fresh.childNodes].map((each) => [waiting.get(keyOf(each))?.shift(), each]);
  const left = new Set();
  for (const gone of [...waiting.values()].flat()) {
    if (sent === true || !holdsAnEdit(gone)) gone.remove();
    else left.add(gone);
  }
  for (const each of left) each.setAttribute("data-stale-note", document.body.dataset.stale);
  let next = old.firstChild;
  for (const [known, each] of pairs) {
    // Moving an element would take the focus from it, so what lies in its way is moved instead.
    while (next && next !== known && (left.has(next) || known?.contains(document.activeElement))) {
      const skipped = next;
      next = next.nextSibling;
      if (!left.has(skipped)) known.after(skipped);
    }
    if (known && known === next) next = next.nextSibling;
    else old.insertBefore(known ?? each, next);
    if (known) morph(known, each, sent);
  }
}

/** A button that has only just appeared, moved or been pressed is not the one that a click was aimed at. */
export function guardingButtons(change, sent) {
  const buttons = () => [...document.querySelectorAll("form.inline button")];
  const look = (button) => `${Math.round(button.getBoundingClientRect().top)} ${button.textContent}`;
  const before = new Map(buttons().map((button) => [button, look(button)]));
  change();
  for (const button of buttons().filter((each) => each.form === sent || before.get(each) !== look(each))) {
    button.setAttribute("aria-disabled", "true");
    setTimeout(() => button.removeAttribute("aria-disabled"), FRESH_MS);
  }
}
