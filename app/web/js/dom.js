// Building blocks. A string among the children becomes a text node, so stored text stays text.

const isShown = (value) => value !== null && value !== undefined && value !== false && value !== "";

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name === "style") node.style.cssText = value;
    else if (isShown(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(isShown));
  return node;
}

/** `el("p.note", { id: "a", click: handler }, "text", [moreChildren])` */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = filled(document.createElement(tag), attributes, children);
  node.classList.add(...classes);
  return node;
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** One of our own sentences, whose backticks mark a command. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", {}, part) : part));
}

export function note(text) {
  return text && el("p.note", {}, prose(text));
}

export function heading(title, hint) {
  return el("h2", { tabindex: -1 }, title, hint && el("small", {}, ` ${hint}`));
}

/** Text with a button that copies it. Over plain HTTP a browser only lets us select it. */
export function copyable(text, what) {
  const code = el("code", {}, text);
  const button = el("button", { type: "button", "aria-live": "polite" }, `Copy ${what}`);
  button.onblur = () => button.replaceChildren(`Copy ${what}`);
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.replaceChildren("Copied");
    } catch {
      getSelection().selectAllChildren(code);
      button.replaceChildren("Selected: now copy it");
    }
  };
  return el(`div.copyable.${what}`, {}, code, button);
}

/** Calls the action that `actions` has for a pressed key, in place of the browser's own. */
export function onKeys(actions) {
  return (event) => {
    if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  };
}
