// The page: its sections in order, each drawn from one part of the data whenever that arrives.

import { findingsSection, planSection } from "./advice.js";
import { el, heading, note, prose } from "./dom.js";
import { flameSection } from "./flame.js";
import { sessionsSection } from "./sessions.js";
import {
  breakdownsSection,
  categoriesSection,
  daysSection,
  jobsSection,
  spentSection,
  trendSection,
} from "./spend.js";

const SECTIONS = [
  { id: "spend", title: "Spend", part: "report", draw: spentSection },
  { id: "trend", title: "Trend", part: "compare", draw: trendSection },
  { id: "plan", title: "The plan", part: "plan", draw: planSection },
  { id: "findings", title: "Findings", part: "findings", draw: findingsSection },
  { id: "categories", title: "Where it went", part: "report", draw: categoriesSection },
  { id: "days", title: "Day by day", part: "days", draw: daysSection },
  { id: "flame", title: "Flame graph", part: "flame", draw: flameSection },
  { id: "sessions", title: "Top sessions", part: "sessions", draw: sessionsSection },
  { id: "jobs", title: "Cron jobs", part: "cron", draw: jobsSection },
  { id: "breakdowns", title: "Breakdowns", part: "report", draw: breakdownsSection },
];
const METHOD =
  "Every billed token is charged to what put it in the prompt, on each call that sent it. " +
  "~ marks an estimate, and ≥ a figure that is likely to be higher. Money is Hermes's stored " +
  "cost where it has one, and otherwise comes from a price list. It is not your invoice.";

export function banner(text) {
  return el("p.banner", { role: "alert" }, prose(text));
}

export class Page {
  /** `mark(verb, id)` is given by a host that can dismiss findings. */
  constructor(mark) {
    this.mark = mark;
    this.warnings = new Set();
    this.banners = el("div");
    this.warningList = el("details.more", { hidden: true });
    this.sections = SECTIONS.map((section) => ({
      ...section,
      node: el(
        "section",
        { "data-section": section.id, "aria-label": section.title, "aria-busy": "true" },
        heading(section.title),
        note("Working this out…"),
      ),
    }));
    const nodes = this.sections.map((section) => section.node);
    this.node = el(
      "div",
      {},
      this.banners,
      el("div.sections", {}, nodes),
      el("footer", {}, this.warningList, note(METHOD)),
    );
  }

  /** `data` holds some or all of the parts. A part that failed is `{error}`. */
  show(data) {
    for (const { node, title, part, draw } of this.sections) {
      if (!data[part]) continue;
      const { error } = data[part];
      const content = error ? [heading(title), banner(error)] : draw(data[part], this.mark);
      const unfolded = [...node.querySelectorAll("[data-list][open]")].map((it) => it.dataset.list);
      node.replaceChildren(...el("div", {}, content).childNodes);
      for (const list of node.querySelectorAll("[data-list]")) {
        list.open = unfolded.includes(list.dataset.list);
      }
      node.hidden = !content;
      node.ariaBusy = "false";
    }
    if (data.report?.recorder) this.banners.replaceChildren(...data.report.recorder.map(banner));
    this.warn(data.warnings ?? []);
  }

  /** Says in the sections that still lack these parts what they are waiting for. */
  wait(parts, message) {
    for (const { node, title, part } of this.sections) {
      if (!parts.includes(part) || node.ariaBusy !== "true") continue;
      node.replaceChildren(heading(title), message.cloneNode(true));
    }
  }

  warn(warnings) {
    for (const warning of warnings) this.warnings.add(warning);
    const { size } = this.warnings;
    const summary = el("summary", {}, size === 1 ? "1 warning" : `${size} warnings`);
    this.warningList.replaceChildren(summary, ...[...this.warnings].map(note));
    this.warningList.hidden = !size;
  }
}
