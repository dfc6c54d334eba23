"use strict";
// Names are only ever placed as text.
const trees = JSON.parse(document.getElementById("trees").textContent);
const graph = document.getElementById("flame");
const caption = document.getElementById("status");
const form = document.getElementById("controls");
const LEAST_WIDTH = 0.002;
const LEAST_LABELLED = 36; // pixels

let path = [trees.category]; // from the root to the box that is zoomed into
let pixels = 0;
const amount = (node) => node[form.measure.value][0];

function describe(lineage) {
  const node = lineage.at(-1);
  const share = (100 * amount(node)) / (amount(lineage[0]) || 1);
  const names = lineage.slice(lineage.length > 1 ? 1 : 0).map((step) => step.name);
  const part = lineage.length > 1 && amount(node) ? ` · ${share < 0.1 ? "<0.1" : share.toFixed(1)}% of everything` : "";
  return `${names.join(" › ")}: ${node.money[1]} · ${node.tokens[1]} tokens${part}`;
}

function place(tag, node, label, depth, left, width) {
  const element = document.createElement(tag);
  if (width * pixels >= LEAST_LABELLED) element.textContent = label;
  element.classList.add(`c-${node.category}`);
  element.style.cssText = `left:${left * 100}%;width:${width * 100}%;--depth:${depth}`;
  return graph.appendChild(element);
}

function box(lineage, left, width) {
  const node = lineage.at(-1);
  const wanted = form.search.value.trim().toLowerCase();
  const label = `${node.name}\u2002${node[form.measure.value][1]}`;
  const button = place("button", node, label, lineage.length - 1, left, width);
  button.title = button.ariaLabel = describe(lineage);
  button.classList.toggle("above", lineage.length < path.length);
  button.classList.toggle("unmatched", !node.name.toLowerCase().includes(wanted));
  button.onmouseenter = button.onfocus = () => (caption.textContent = button.title);
  button.onclick = () => zoom(lineage);
}

function branch(lineage, left, width) {
  const node = lineage.at(-1);
  const right = left + width;
  box(lineage, left, width);
  for (const child of node.children.toSorted((a, b) => amount(b) - amount(a))) {
    const part = (width * amount(child)) / (amount(node) || 1);
    if (part < LEAST_WIDTH) break;
    branch([...lineage, child], left, part);
    left += part;
  }
  if (node.children.length && right - left >= LEAST_WIDTH) {
    const rest = place("span", node, "smaller ones", lineage.length, left, right - left);
    rest.title = `The smaller parts of ${node.name}`;
  }
}

function draw() {
  graph.replaceChildren();
  pixels = graph.clientWidth;
  for (let depth = 1; depth < path.length; depth++) box(path.slice(0, depth), 0, 1);
  branch(path, 0, 1);
  caption.textContent = describe(path);
}

function zoom(lineage) {
  path = lineage;
  draw();
  graph.children[path.length - 1].focus();
}

form.oninput = (event) => {
  if (event.target.name === "tree") path = [trees[form.tree.value]];
  draw();
};
form.onsubmit = (event) => event.preventDefault();
graph.onkeydown = (event) => event.key === "Escape" && path.length > 1 ? zoom(path.slice(0, -1)) : null;
graph.onmouseleave = () => (caption.textContent = describe(path));
window.onresize = draw;
form.measure.value = form.dataset.measure;
draw();
