// Warning banners at the top of the page.

import { createElement, getElement, renderList } from "./dom.js";

/** @import { Status } from "./status.js" */

const TITLE = document.title;

/** The load shedding in effect, by overload level. */
const OVERLOAD_EFFECTS = {
  distant: "distant players are updated less often",
  slow: "every client is updated 10 times a second",
  slowest: "every client is updated 4 times a second",
  full: "new connections are rejected",
};

/** @param {Status} status */
export function showWarnings({ strain: overloadLevel, cluster }) {
  const warnings = [];
  if (overloadLevel !== "none") warnings.push(`The server is overloaded: ${OVERLOAD_EFFECTS[overloadLevel]}.`);
  if (cluster && !cluster.reachable) warnings.push("Redis is unreachable, so this server cannot see the others.");
  showBanners(warnings, false);
}

/** @param {string} reason */
export function showPollError(reason) {
  showBanners([`The server is not answering (${reason}). Still trying.`], true);
}

/**
 * @param {string[]} warnings
 * @param {boolean} isStale Whether the displayed values are out of date.
 */
function showBanners(warnings, isStale) {
  renderList("#banners", warnings, (warning) => createElement("p", [warning]));
  getElement("main", HTMLElement).classList.toggle("stale", isStale);
  document.title = warnings.length > 0 ? `⚠ ${TITLE}` : TITLE;
}
