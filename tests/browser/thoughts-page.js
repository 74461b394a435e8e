// Helpers for the Thoughts page.

import { openPage } from "./browser.js";
import { startMockServer } from "./mock-server.js";
import { startServer } from "./processes.js";
import { waitUntil } from "./wait.js";

/** Returns the page's game state, with positions as rendered. */
export function getState(page) {
  return page.evaluate(async () => {
    const { game } = await import("./js/thoughts/main.js");
    const [local, ...remotes] = game.solids.map(({ id, x, z, color, shape }) => ({ id, x, z, color, shape }));
    return { local, remotes, population: game.population, notice: game.notice };
  });
}

/** Waits until the result of `getState` satisfies `isExpected`, and returns it. */
export function waitForState(page, isExpected, expectation = String(isExpected)) {
  return waitUntil(expectation, () => getState(page), isExpected);
}

/** Opens the page, and waits until it has a player id. */
export async function joinGame(t, url, options) {
  const page = await openPage(t, url, options);
  await waitForState(page, ({ local }) => local.id);
  return page;
}

/** Starts a mock server that assigns the id "me". `pageUrl` is a page that connects to it. */
export async function startThoughtsMock(t) {
  const mock = await startMockServer(t, { type: "welcome", playerId: "me" });
  return { mock, pageUrl: `${(await startServer(t)).url}?server=${mock.url}` };
}

/** Players spawn at random positions, and a nearby boundary would limit their movement. */
export function moveToOrigin(page) {
  return page.evaluate(async () => {
    const { game } = await import("./js/thoughts/main.js");
    Object.assign(game.localPlayer, { x: 0, z: 0 });
  });
}

export function getDistance(a, b = { x: 0, z: 0 }) {
  return Math.hypot(a.x - b.x, a.z - b.z);
}

/** Returns the uncompressed size of everything that the page has downloaded. */
export function getDownloadedBytes(page) {
  return page.evaluate(() => performance.getEntries().reduce((sum, entry) => sum + (entry.decodedBodySize ?? 0), 0));
}
