// The page's host in the HTML report, which holds all of its data.

import { el } from "./dom.js";
import { Page } from "./page.js";

const page = new Page(null);
page.show(JSON.parse(document.getElementById("data").textContent));
document.body.append(el("main", {}, el("h1", {}, "hermes-lens"), page.node));
