// Columns stacked by category. The pointer, a finger or the arrow keys pick one to read.

import { el, onKeys, svg } from "./dom.js";

const STACK = [
  "tool_schemas",
  "mcp_schemas",
  "system_prompt",
  "skills",
  "memory",
  "history",
  "tool_results",
  "output",
  "reasoning",
  "side_tasks",
  "unattributed",
];
const MOST_WITH_GAPS = 100;
const MOST_BARS = 400;
const FEWEST_PLACES = 14; // a few columns must not each be a slab
const PAGE = 7;

const categoryName = (category) => category.replace("_", " ").replace("mcp", "MCP");

/** With more columns than a phone has pixels, each bar is the highest of a few. */
function barsOf(columns) {
  const step = Math.ceil(columns.length / MOST_BARS);
  const width = columns.length > MOST_WITH_GAPS ? step : 0.85;
  return Array.from({ length: Math.ceil(columns.length / step) }, (_, index) => {
    const few = columns.slice(index * step, (index + 1) * step);
    const { parts } = few.reduce((most, each) => (each.amount > most.amount ? each : most));
    return { parts, left: index * step, width, reached: 0 };
  });
}

function layers(columns, categories, top) {
  const bars = barsOf(columns);
  return categories.map((category) => {
    const boxes = bars.map((bar) => {
      const height = (100 * (bar.parts[category] ?? 0)) / top;
      bar.reached += height;
      return height
        ? `M${bar.left} ${100 - bar.reached}h${bar.width}v${height}h${-bar.width}z`
        : "";
    });
    return svg("path", { class: `c-${category}`, d: boxes.join("") });
  });
}

function legend(categories) {
  const key = (category) => el("span", {}, el(`i.c-${category}`), categoryName(category));
  return el("p.legend", {}, categories.map(key));
}

/** Each column is `{amount, parts, shown: {name, amount}}`. The highest is picked at first. */
export function chart(columns, label, topInWords) {
  const places = Math.max(columns.length, FEWEST_PLACES);
  const top = Math.max(...columns.map((column) => column.amount));
  const categories = STACK.filter((category) => columns.some((each) => each.parts[category]));
  const cursor = el("i.cursor", { style: `width:${100 / places}%` });
  const readout = el("p.readout");
  let picked = 0;

  function pick(index) {
    picked = Math.max(0, Math.min(columns.length - 1, index));
    const { name, amount } = columns[picked].shown;
    cursor.style.left = `${(100 * picked) / places}%`;
    readout.replaceChildren(el("b", {}, name), `: ${amount}`);
    plot.ariaValueNow = picked + 1;
    plot.ariaValueText = readout.textContent;
  }

  function point(event) {
    const { left, width } = plot.getBoundingClientRect();
    pick(Math.floor((places * (event.clientX - left)) / width));
  }

  const picture = svg(
    "svg",
    { viewBox: `0 0 ${places} 100`, preserveAspectRatio: "none", "aria-hidden": "true" },
    layers(columns, categories, top || 1),
  );
  const keydown = onKeys({
    ArrowLeft: () => pick(picked - 1),
    ArrowRight: () => pick(picked + 1),
    PageUp: () => pick(picked - PAGE),
    PageDown: () => pick(picked + PAGE),
    Home: () => pick(0),
    End: () => pick(columns.length),
  });
  const slider = { role: "slider", "aria-valuemin": 1, "aria-valuemax": columns.length };
  const events = { keydown, pointermove: point, pointerdown: point };
  const plot = el("div.plot", { tabindex: 0, "aria-label": label, ...slider, ...events });
  plot.append(cursor, picture);
  pick(columns.findIndex((column) => column.amount === top));

  const ends = new Set([columns[0], columns.at(-1)]);
  return el(
    "div.chart",
    {},
    el("p.scale", {}, topInWords),
    plot,
    el(
      "p.axis",
      { style: `min-width:${(100 * columns.length) / places}%` },
      [...ends].map((column) => el("span", {}, column.shown.name)),
    ),
    readout,
    legend(categories),
  );
}
