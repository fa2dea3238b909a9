/** Strings among the children become text nodes, so nothing that a person wrote is ever parsed as HTML. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean));
  return made;
}

export function radio(group, checked, onChoose, ...label) {
  const input = element("input", { type: "radio", name: group });
  input.checked = checked;
  input.addEventListener("change", onChoose);
  return element("label", {}, input, ...label);
}

export function avatar(username) {
  return element("span", { class: "avatar", "data-user": username, "aria-hidden": "true" }, username[0].toUpperCase());
}

/** In the address, so that it survives a reload. */
export function remember(name, value) {
  const url = new URL(location.href);
  url.searchParams.set(name, value);
  history.replaceState(null, "", url);
}
