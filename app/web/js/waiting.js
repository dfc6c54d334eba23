// What the tab and the cards show while hermes-lens is at work.

import { el, note } from "./dom.js";

const SLOW_SECONDS = 8;
const FIRST_RUN =
  "hermes-lens is reading your history. That takes a while the first time, and is quick " +
  "afterwards. You can leave this page: it carries on.";

export function waitingFor({ seconds, progress }) {
  if (progress) {
    const { step, done, total } = progress;
    const bar = el("progress", { max: total || 1, value: done, "aria-label": step });
    const count = `${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    return el("div.waiting", {}, el("p", {}, FIRST_RUN), bar, note(`${step}: ${count}`));
  }
  const slow = `hermes-lens is slow to answer: ${seconds} seconds so far. Hermes is not affected.`;
  return note(seconds >= SLOW_SECONDS ? slow : "Asking hermes-lens…");
}
