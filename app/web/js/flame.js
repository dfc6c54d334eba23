// The flame graph. It takes one Tab, and the arrow keys move between its boxes.

import { el, heading, note, onKeys } from "./dom.js";

const LEAST_OPENED = 0.002; // of the width: the parts of a narrower box could not be seen
const LEAST_LABELLED = 0.02;

function switcher(label, name, choices, chosen) {
  const option = ([value, words]) =>
    el("label", {}, el("input", { type: "radio", name, value, checked: value === chosen }), words);
  return el("fieldset", { "aria-label": label }, Object.entries(choices).map(option));
}

class Flame {
  constructor(data) {
    this.data = data;
    this.readout = el("p.readout", { "aria-live": "polite" });
    this.graph = el("div.flame", {
      mouseleave: () => this.describe(this.current),
      keydown: onKeys({
        ArrowLeft: () => this.moveAlong(-1),
        ArrowRight: () => this.moveAlong(1),
        ArrowUp: () => this.moveTo(this.current.parent),
        ArrowDown: () => this.moveTo(this.current.children[0]),
        Escape: () => this.zoomOut(),
      }),
    });
    const choices = { money: data.shown.money, tokens: "tokens" };
    const measures = switcher("Measure", "measure", choices, data.measure);
    measures.hidden = !data.category.money[0];
    this.form = el(
      "form.controls",
      { autocomplete: "off", submit: (event) => event.preventDefault() },
      switcher("Grouping", "tree", { category: "by category", source: "by source" }, "category"),
      measures,
      el("input", {
        type: "search",
        name: "search",
        placeholder: "Search",
        "aria-label": "Search",
      }),
    );
    this.form.oninput = ({ target }) => this.draw(target.name === "tree" ? null : this.path);
    this.draw(null);
  }

  figure(node) {
    return node[this.form.measure.value];
  }

  /** `path` leads from the root to the node that fills the width. */
  draw(path) {
    this.path = path ?? [this.data[this.form.tree.value]];
    this.graph.replaceChildren();
    let box = null;
    for (const node of this.path) box = this.place(node, box, 0, 1);
    this.placeChildren(box, 0, 1);
    this.zoomed = box;
    this.choose(box);
  }

  place(node, parent, left, width) {
    const lineage = [...(parent?.lineage ?? []), node];
    const box = { node, parent, lineage, children: [] };
    parent?.children.push(box);
    const wanted = this.form.search.value.trim().toLowerCase();
    box.button = el(
      `button.c-${node.category}`,
      {
        type: "button",
        tabindex: -1,
        style: `left:${left * 100}%;width:${width * 100}%;--depth:${lineage.length - 1}`,
        "aria-label": this.inWords(box),
        mouseenter: () => this.describe(box),
        focus: () => this.choose(box),
        click: () => this.zoom(lineage),
      },
      width >= LEAST_LABELLED && `${node.name}\u2002${this.figure(node)[1]}`,
    );
    box.button.classList.toggle("above", lineage.length < this.path.length);
    box.button.classList.toggle("narrow", width < LEAST_LABELLED / 2);
    box.button.classList.toggle("rest", Boolean(node.is_rest));
    box.button.classList.toggle("unmatched", !node.name.toLowerCase().includes(wanted));
    this.graph.append(box.button);
    return box;
  }

  placeChildren(box, start, width) {
    const amount = (node) => this.figure(node)[0];
    const order = (a, b) => Boolean(a.is_rest) - Boolean(b.is_rest) || amount(b) - amount(a);
    let left = start;
    for (const node of box.node.children.filter(amount).toSorted(order)) {
      const part = (width * amount(node)) / amount(box.node);
      const child = this.place(node, box, left, part);
      if (part >= LEAST_OPENED) this.placeChildren(child, left, part);
      left += part;
    }
  }

  inWords({ node, lineage }) {
    const names = lineage.slice(lineage.length > 1 ? 1 : 0).map((step) => step.name);
    const words = `${names.join(" › ")}: ${node.money[1]}, ${node.tokens[1]} tokens`;
    const share = (100 * this.figure(node)[0]) / this.figure(lineage[0])[0];
    if (lineage.length === 1 || !share) return words;
    return `${words}, ${share < 0.1 ? "<0.1" : share.toFixed(1)}% of everything`;
  }

  describe(box) {
    this.readout.replaceChildren(this.inWords(box));
  }

  choose(box) {
    if (this.current) this.current.button.tabIndex = -1;
    this.current = box;
    box.button.tabIndex = 0;
    this.describe(box);
  }

  moveTo(box) {
    box?.button.focus();
  }

  moveAlong(step) {
    const siblings = this.current.parent?.children ?? [];
    this.moveTo(siblings[siblings.indexOf(this.current) + step]);
  }

  zoom(path) {
    this.draw(path);
    this.moveTo(this.zoomed);
  }

  zoomOut() {
    if (this.path.length === 1) return this.moveTo(this.zoomed);
    const left = this.path.at(-1);
    this.draw(this.path.slice(0, -1));
    this.moveTo(this.zoomed.children.find((box) => box.node === left) ?? this.zoomed);
  }
}

export function flameSection(data) {
  if (!data.category.tokens[0]) return null;
  const { form, graph, readout } = new Flame(data);
  return [
    heading("Flame graph", "arrow keys move, a click or Enter zooms in, and Esc zooms out"),
    form,
    graph,
    readout,
    note("Only the largest boxes can be opened here. The explorer opens all of them."),
  ];
}
