// Helpers for the ships and arena pages.

import { openPage } from "./browser.js";
import { startMockServer } from "./mock-server.js";
import { startServer } from "./processes.js";
import { waitUntil } from "./wait.js";

/** Returns the page's game state. An entity's `x` and `y` are as rendered, and its `motion` is as last received. */
export function getState(page) {
  return page.evaluate(async () => {
    const { game, camera } = await import("./js/ships/main.js");
    const copyEntity = (entity) => ({ ...entity, ...entity.status, speed: entity.speed });
    const entities = [...game.entities.values()].map(copyEntity);
    const local = entities.find(({ id }) => id === game.localId);
    const remotes = entities.filter((entity) => entity !== local);
    const fadingOutCount = game.fadingOut.length;
    return { local, remotes, fadingOutCount, population: game.population, camera: { ...camera } };
  });
}

/** Waits until the result of `getState` satisfies `isExpected`, and returns it. */
export function waitForState(page, isExpected, expectation = String(isExpected)) {
  return waitUntil(expectation, () => getState(page), isExpected);
}

export function waitForEntity(page, id) {
  return waitForState(page, ({ remotes }) => remotes.some((entity) => entity.id === id), `an entity with id ${id}`);
}

/** Opens the page, and waits until it has a local ship. */
export async function joinGame(t, url, options) {
  const page = await openPage(t, url, options);
  await waitForState(page, ({ local }) => local);
  return page;
}

export function buildStatus(id, fields) {
  return { event: "status", id, kind: "ship", mass: 10, score: 0, ...fields };
}

export function buildSpawn(id, fields) {
  return { ...buildStatus(id), event: "createPlayer", pos: [0.5, 0.5], vel: [0, 0], ...fields };
}

/** Joins `game` on a mock server, as the ship "me". */
export async function joinMock(t, game, options) {
  const mock = await startMockServer(t, buildSpawn("me"), { event: "identity", id: "me" });
  const page = await joinGame(t, `${(await startServer(t)).url}${game}?server=${mock.url}`, options);
  return { page, mock };
}

/**
 * Returns a function that starts one touch per `{ selector, x, y }` argument, or ends all touches if it has none.
 * `x` and `y` are offsets from the element's centre, from -1 to 1.
 */
export async function createTouchInput(page) {
  const devtools = await page.context().newCDPSession(page);
  return async (...touches) => {
    const touchPoints = [];
    for (const [id, { selector, x = 0, y = 0 }] of touches.entries()) {
      const box = await page.locator(selector).boundingBox();
      touchPoints.push({ id, x: box.x + (box.width * (1 + x)) / 2, y: box.y + (box.height * (1 + y)) / 2 });
    }
    await devtools.send("Input.dispatchTouchEvent", { type: touches.length ? "touchStart" : "touchEnd", touchPoints });
  };
}
