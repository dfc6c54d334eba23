// What to change: the plan, and the findings.

import { copyable, el, heading, note, prose } from "./dom.js";

const SHOWN_AT_FIRST = 5;

export function riskBadge(risk) {
  return el(`span.badge.risk-${risk}`, {}, risk === "none" ? "no risk" : `${risk} risk`);
}

function stepItem(step) {
  return el(
    "li.saving",
    {},
    el("b", {}, step.shown),
    el(
      "div",
      {},
      el("p", {}, step.change),
      el("p.facts", {}, el("code", {}, step.finding), riskBadge(step.risk)),
      note(step.risk_note),
    ),
  );
}

export function planSection({ steps, command, shown }) {
  const checked = shown.checked.map(note);
  if (!steps.length) return [heading("The plan"), el("p", {}, shown.verdict), checked];
  return [
    heading("The plan", "each step saves this much on top of those before it"),
    el("p.lead", {}, el("b", {}, shown.headline), ` ${shown.effect}`),
    el("ol.savings", {}, steps.map(stepItem)),
    copyable(command, "command"),
    note(shown.how),
    checked,
  ];
}

function markButton(label, verb, id, mark) {
  return mark && el("button", { type: "button", click: () => mark(verb, id) }, label);
}

function findingItem(finding, mark) {
  const { id, command, prompt } = finding;
  const details = el(
    "details",
    {},
    el("summary", {}, finding.is_option && "Or: ", finding.title),
    [finding.why, finding.shown.saves, finding.risk_note].map(note),
    el(
      "ol.steps",
      {},
      finding.plan.map((step) => el("li", {}, prose(step))),
    ),
    command && prompt && copyable(prompt, "prompt"),
  );
  const facts = el(
    "p.facts",
    {},
    el("code", {}, id),
    riskBadge(finding.risk),
    finding.profile && el("span", {}, finding.profile),
    finding.model_written && el("span.badge", {}, "model-written"),
    markButton("Mark done", "done", id, mark),
    markButton("Dismiss", "dismiss", id, mark),
  );
  const toCopy = command ? copyable(command, "command") : copyable(prompt, "prompt");
  return el(
    "li.saving",
    { "data-finding": id },
    el("b", {}, finding.shown.saving),
    el("div", {}, details, facts, note(finding.caution), toCopy),
  );
}

function markedItem(entry, mark) {
  return el(
    "li.saving",
    { "data-finding": entry.id },
    el("b", {}, entry.state),
    el(
      "div",
      {},
      el("p", {}, entry.title),
      note(entry.shown),
      el(
        "p.facts",
        {},
        el("code", {}, entry.id),
        markButton("Open again", "restore", entry.id, mark),
      ),
    ),
  );
}

function folded(name, label, items) {
  if (!items.length) return null;
  const list = el("ul.savings", {}, items);
  return el("details.more", { "data-list": name }, el("summary", {}, label), list);
}

/** `mark(verb, id)` is given where findings can be dismissed: in the dashboard. */
export function findingsSection({ findings, marked, shown }, mark) {
  const items = findings.map((finding) => findingItem(finding, mark));
  const more = items.splice(SHOWN_AT_FIRST);
  return [
    heading("Findings", items.length > 0 && "each saving is for that change alone; they overlap"),
    el("p", {}, shown.headline),
    el("ul.savings", {}, items),
    folded("more", `${more.length} more`, more),
    folded(
      "marked",
      `${marked.length} dismissed or acted on`,
      marked.map((entry) => markedItem(entry, mark)),
    ),
    shown.notes.map(note),
  ];
}
