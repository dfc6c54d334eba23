// Asking our API in Hermes's dashboard. The dashboard's own fetch adds its log-in.

const API = "/api/plugins/hermes-lens";
const NOT_MOUNTED =
  "The dashboard has not loaded the API of hermes-lens. Restart `hermes dashboard`.";

/** An Error from the dashboard's fetch reads `404: {"detail": …}`. */
function explained(error) {
  const [, status, body] = /^(\d{3}): (.*)/s.exec(error.message) ?? [];
  if (status === "404" || status === "405" || error instanceof SyntaxError) return NOT_MOUNTED;
  return status
    ? `The dashboard refused the request (${status}): ${body}`
    : `The dashboard did not answer: ${error.message}`;
}

/** The API answers `{waiting}` while hermes-lens is at work, and is then asked again. */
async function answerTo(path, options, { signal, onWait }) {
  for (;;) {
    let answer;
    try {
      answer = await window.__HERMES_PLUGIN_SDK__.fetchJSON(`${API}/${path}`, {
        ...options,
        signal,
      });
    } catch (error) {
      throw new Error(explained(error));
    }
    if (answer.error) throw new Error(answer.error);
    if (!answer.waiting) return answer;
    onWait?.(answer.waiting);
  }
}

/** `choice` is `{since, of}`, a window and a profile. Either may be missing. */
export function fetchParts(parts, choice, waiting) {
  const query = new URLSearchParams([
    ...parts.map((it) => ["part", it]),
    ...Object.entries(choice),
  ]);
  return answerTo(`data?${query}`, {}, waiting);
}

export function markFinding(verb, id, choice, waiting) {
  const body = JSON.stringify({ verb, id, ...choice });
  const headers = { "Content-Type": "application/json" };
  return answerTo("mark", { method: "POST", headers, body }, waiting);
}
