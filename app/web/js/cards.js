// The cards on the dashboard's own pages: findings over the sessions, and costs over the jobs.

import { riskBadge } from "./advice.js";
import { fetchParts } from "./api.js";
import { el, heading, note } from "./dom.js";
import { banner } from "./page.js";
import { table } from "./table.js";
import { waitingFor } from "./waiting.js";

const ON_THE_CARD = 3;

function card(title, parts, draw, signal) {
  const body = el("div", {}, waitingFor({ seconds: 0 }));
  const link = el("a", { href: `${window.__HERMES_BASE_PATH__ ?? ""}/lens` }, "Open Lens");
  const onWait = (waiting) => body.replaceChildren(waitingFor(waiting));
  fetchParts(parts, {}, { signal, onWait })
    .then((data) => {
      const error = parts.map((part) => data[part].error).find(Boolean);
      body.replaceChildren(el("div", {}, error ? banner(error) : draw(data)));
    })
    .catch((error) => body.replaceChildren(banner(error.message)));
  return el("section", { "aria-label": title }, el("header", {}, heading(title), link), body);
}

function findingLine({ shown, title, risk, profile, is_option: isOption }) {
  const words = `${isOption ? "Or: " : ""}${title}${profile ? ` (${profile})` : ""} `;
  return el("li.saving", {}, el("b", {}, shown.saving), el("p", {}, words, riskBadge(risk)));
}

export function findingsCard(signal) {
  const draw = ({ findings, report }) => [
    el("p", {}, findings.shown.headline),
    el("ul.savings", {}, findings.findings.slice(0, ON_THE_CARD).map(findingLine)),
    findings.findings.length > 1 && note("Each saving is for that change alone; they overlap."),
    note(`${report.shown.about}: ${report.shown.headline}.`),
    report.recorder.map(banner),
  ];
  return card("What to change", ["findings", "report"], draw, signal);
}

export function jobsCard(signal) {
  const draw = ({ cron: { jobs, shown } }) =>
    jobs.length
      ? [el("div.scrolling", { tabindex: 0 }, table(jobs, shown.cost)), note(shown.about)]
      : note("No job has run yet.");
  return card("What each job costs", ["cron"], draw, signal);
}
