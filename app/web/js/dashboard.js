// The page's host in Hermes's dashboard. React only lends us an element to draw in.

import { findingsCard, jobsCard } from "./cards.js";
import { Tab } from "./tab.js";

const PLUGIN = "hermes-lens";

/** The dashboard's themes set colours, but not whether they are light or dark. */
function followTheme(node, signal) {
  function follow() {
    const [red, green, blue] = getComputedStyle(node)
      .color.match(/[\d.]+/g)
      .map(Number);
    node.style.colorScheme = 0.3 * red + 0.6 * green + 0.1 * blue > 100 ? "dark" : "light";
  }
  const observer = new MutationObserver(follow);
  observer.observe(document.documentElement, { attributes: true });
  signal.addEventListener("abort", () => observer.disconnect());
  follow();
}

function component(draw) {
  const { React } = window.__HERMES_PLUGIN_SDK__;
  return function Lens() {
    const ref = React.useRef(null);
    React.useEffect(() => {
      const leaving = new AbortController();
      followTheme(ref.current, leaving.signal);
      ref.current.replaceChildren(draw(leaving.signal));
      return () => leaving.abort();
    }, []);
    return React.createElement("div", { ref, className: "lens lens-dashboard" });
  };
}

const plugins = window.__HERMES_PLUGINS__;
plugins.register(
  PLUGIN,
  component((signal) => new Tab(signal).node),
);
plugins.registerSlot(PLUGIN, "sessions:top", component(findingsCard));
plugins.registerSlot(PLUGIN, "cron:top", component(jobsCard));
