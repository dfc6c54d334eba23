// What was spent, how that has changed, and where it went. A section with nothing to say is null.

import { chart } from "./chart.js";
import { el, heading, note } from "./dom.js";
import { table } from "./table.js";

const BREAKDOWNS = ["home", "model", "source", "project", "task", "profile"];

export function spentSection({ shown }) {
  const figures = shown.figures.map(([figure, label]) => el("p", {}, el("b", {}, figure), label));
  return [heading("Spend", shown.about), el("div.figures", {}, figures), shown.notes.map(note)];
}

export function trendSection({ drivers, notes, shown }) {
  const driver = (each) => el("li", {}, el("b", {}, each.shown), el("span", {}, each.why));
  return [
    heading("Trend"),
    shown && el("p.lead", {}, el("b", {}, shown.trend), ` ${shown.against}`),
    drivers.length > 0 && el("ul.drivers", {}, drivers.map(driver)),
    notes.map(note),
  ];
}

export function categoriesSection({ categories, shown }) {
  if (!categories.length) return null;
  return [heading(shown.categories), table(categories, shown.cost), note(shown.caution)];
}

export function daysSection({ by_day: days, shown }) {
  const hasAmounts = days.some((day) => day.amount);
  if (!hasAmounts && !shown.undated) return null;
  return [
    heading("Day by day", "point at a day, or use the arrow keys"),
    hasAmounts && chart(days, "Day", shown.top),
    note(shown.undated),
  ];
}

export function jobsSection({ jobs, shown }) {
  if (!jobs.length) return null;
  return [heading("Cron jobs"), table(jobs, shown.cost)];
}

export function breakdownsSection(report) {
  const telling = BREAKDOWNS.filter((by) => report[`by_${by}`]?.length > (by === "model" ? 0 : 1));
  if (!telling.length) return null;
  return telling.map((by) =>
    el("div", {}, heading(`By ${by}`), table(report[`by_${by}`], report.shown.cost)),
  );
}
