// The top sessions, beside the context chart of the chosen one.

import { chart } from "./chart.js";
import { copyable, el, heading, note } from "./dom.js";
import { table } from "./table.js";

function sessionDetail({ name, context, command, shown }) {
  return [
    el("h3", {}, name),
    el("p.note", {}, shown.about),
    note("What each call of the whole session sent. Its breakdown is an estimate."),
    context.length ? chart(context, "Call", shown.top) : note("Its calls are not known."),
    note(shown.note),
    command && copyable(command, "command"),
  ];
}

export function sessionsSection({ sessions, shown }) {
  if (!sessions.length) return null;
  const detail = el("div.detail");
  const show = (session) => detail.replaceChildren(el("div", {}, sessionDetail(session)));
  // Radio buttons take one Tab between them, and the arrow keys move through them.
  function choice(session) {
    const radio = { type: "radio", name: "session", checked: session === sessions[0] };
    return el("label", {}, el("input", { ...radio, change: () => show(session) }), session.name);
  }
  show(sessions[0]);
  return [
    heading("Top sessions", "choose one to see how its context grew"),
    el("div.pair", {}, el("div.choices", {}, table(sessions, shown.cost, choice)), detail),
  ];
}
