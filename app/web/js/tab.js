// The tab in Hermes's dashboard: the page, under a choice of window and profile.

import { fetchParts, markFinding } from "./api.js";
import { el, note } from "./dom.js";
import { banner, Page } from "./page.js";
import { waitingFor } from "./waiting.js";

const WINDOWS = {
  today: "Today",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  month: "This month",
  "last-month": "Last month",
  all: "All time",
};
// The first figures come alone. The rest follow in groups, since each request starts a process.
const LATER = [["compare", "findings"], ["days", "sessions", "cron"], ["plan"], ["flame"]];
const MARKED = {
  dismiss: "is dismissed. It comes back if its saving doubles.",
  done: "is marked done. Its predicted and observed saving stand under the findings.",
  restore: "is open again.",
};

const options = (entries, chosen) =>
  entries.map(([value, words]) => el("option", { value, selected: value === chosen }, words));

export class Tab {
  /** `signal` is aborted when the user leaves the tab. */
  constructor(signal) {
    this.leaving = signal;
    this.since = el("select", {}, options(Object.entries(WINDOWS), "30d"));
    this.profile = el("select", {}, options([["all", "All profiles"]], "all"));
    this.status = el("div", { role: "status" });
    this.body = el("div");
    const controls = el(
      "div.controls",
      { change: () => this.load() },
      el("label.choice", {}, "Window", this.since),
      el("label.choice", {}, "Profile", this.profile),
      el("button", { type: "button", click: () => this.load() }, "Refresh"),
    );
    this.node = el("div", {}, controls, this.status, this.body);
    this.load();
  }

  get choice() {
    return { since: this.since.value, of: this.profile.value };
  }

  async load() {
    this.loading?.abort();
    this.loading = new AbortController();
    const signal = AbortSignal.any([this.leaving, this.loading.signal]);
    const onWait = (waiting) => this.status.replaceChildren(waitingFor(waiting));
    onWait({ seconds: 0 });
    this.body.replaceChildren();
    try {
      const first = await fetchParts(["report"], this.choice, { signal, onWait });
      const page = new Page((verb, id) => this.mark(page, verb, id, signal));
      page.show(first);
      this.offerProfiles(first.report.profiles ?? []);
      this.status.replaceChildren();
      this.body.replaceChildren(page.node);
      for (const parts of LATER) this.fill(page, parts, signal);
    } catch (error) {
      if (!signal.aborted) this.status.replaceChildren(banner(error.message));
    }
  }

  async fill(page, parts, signal) {
    const onWait = (waiting) => page.wait(parts, waitingFor(waiting));
    try {
      page.show(await fetchParts(parts, this.choice, { signal, onWait }));
    } catch (error) {
      page.show(Object.fromEntries(parts.map((part) => [part, { error: error.message }])));
    }
  }

  offerProfiles(names) {
    const entries = [["all", "All profiles"], ...names.map((name) => [name, name])];
    if (names.length) this.profile.replaceChildren(...options(entries, this.profile.value));
  }

  async mark(page, verb, id, signal) {
    const section = page.node.querySelector("[data-section=findings]");
    const say = (message) => {
      section.querySelector(".said")?.remove();
      section.querySelector("h2").after(el("div.said", { role: "status" }, message));
      section.querySelector("h2").focus({ preventScroll: true });
    };
    say(note(`Saving ${id}…`));
    try {
      await markFinding(verb, id, this.choice, { signal });
    } catch (error) {
      return say(banner(error.message));
    }
    this.fill(page, ["plan"], signal);
    await this.fill(page, ["findings"], signal);
    say(note(`${id} ${MARKED[verb]}`));
  }
}
