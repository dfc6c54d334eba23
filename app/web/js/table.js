// Rows of the bill, each with a bar. A long name wraps and is never cut.

import { el } from "./dom.js";

function line(row, top, nameOf) {
  const { share, tokens, cost, facts } = row.shown;
  const bar = el(`i.c-${row.category}`, { style: `width:${(100 * row.amount) / top}%` });
  return el(
    "tr",
    {},
    el("th", { scope: "row" }, nameOf(row), facts && el("small", {}, facts)),
    el("td.bar", { "aria-hidden": "true" }, bar),
    [share, tokens, cost].map((figure) => el("td", {}, figure)),
  );
}

export function table(rows, costHeading, nameOf = (row) => row.name) {
  const top = Math.max(...rows.map((row) => row.amount)) || 1;
  const headings = ["share", "tokens", costHeading].map((it) => el("th", { scope: "col" }, it));
  return el(
    "table",
    {},
    el("thead", {}, el("tr", {}, el("td"), el("td.bar", { "aria-hidden": "true" }), headings)),
    el(
      "tbody",
      {},
      rows.map((row) => line(row, top, nameOf)),
    ),
  );
}
