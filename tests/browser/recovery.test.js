// A connection problem, a reload or a deployment must not lose the player.

import assert from "node:assert/strict";
import { test } from "node:test";
import { waitForFrames, waitForNotice } from "./browser.js";
import { startLinkProxy } from "./link-proxy.js";
import { startServer } from "./processes.js";
import * as ships from "./ships-page.js";
import * as thoughts from "./thoughts-page.js";
import { waitUntil } from "./wait.js";

const OPTIONS = { allowNetworkErrors: true, viewport: { width: 160, height: 100 } };
const PAGES = [
  { path: "thoughts.html", helpers: thoughts },
  { path: "ships", helpers: ships },
  { path: "arena", helpers: ships },
];

/** Runs in the page. Counts the tab's loads, and logs this load's notices and assigned player ids. */
function installEventLog() {
  sessionStorage.loadCount = Number(sessionStorage.loadCount ?? 0) + 1;
  window.eventLog = { notices: [], playerIds: [] };
  window.WebSocket = class extends WebSocket {
    constructor(...parameters) {
      super(...parameters);
      this.addEventListener("message", ({ data }) => {
        const { secret, playerId, id } = JSON.parse(data);
        if (secret) window.eventLog.playerIds.push(playerId ?? id);
      });
    }
  };
  addEventListener("DOMContentLoaded", () => {
    const notice = document.getElementById("notice");
    new MutationObserver(() => window.eventLog.notices.push(notice.textContent)).observe(notice, { childList: true });
  });
}

const getLoadCount = (page) => page.evaluate(() => Number(sessionStorage.loadCount));
const getNotices = (page) => page.evaluate(() => window.eventLog.notices);

/** Returns the player id of this load's `count`th connection. */
async function waitForConnection(page, count = 1) {
  const getPlayerIds = () => page.evaluate(() => window.eventLog.playerIds);
  return (await waitUntil(`${count} connections`, getPlayerIds, ({ length }) => length >= count))[count - 1];
}

function waitForLoggedNotice(page, pattern) {
  return waitUntil(`a notice like ${pattern}`, () => getNotices(page), (texts) => texts.some((text) => pattern.test(text)));
}

/** Joins through a link proxy. `initScript` runs in every document. */
async function joinThroughProxy(t, { path, helpers }, { initScript = () => {} } = {}) {
  const server = await startServer(t);
  const proxy = await startLinkProxy(t, server);
  const beforeLoad = async (page) => {
    await page.context().addInitScript(installEventLog);
    await page.context().addInitScript(initScript);
  };
  const page = await helpers.joinGame(t, proxy.url + path, { ...OPTIONS, beforeLoad });
  return { server, proxy, page, playerId: await waitForConnection(page) };
}

/** Runs in the page. To a script, a discard is a load that follows no `pagehide`. */
function suppressPageHide() {
  addEventListener("pagehide", (event) => event.stopImmediatePropagation(), { capture: true });
}

/** Like a duplicated tab, a window that a script opens gets a copy of `sessionStorage`. */
async function duplicateTab(page) {
  const [duplicate] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void open(location.href))]);
  return duplicate;
}

for (const game of PAGES) {
  test(`${game.path}: a dead link shows a notice, and the player resumes on a new connection`, async (t) => {
    const { proxy, page, playerId } = await joinThroughProxy(t, game);
    proxy.dropTraffic();
    const droppedAt = performance.now();
    assert.equal(await waitForConnection(page, 2), playerId);
    t.diagnostic(`resumed after ${Math.round(performance.now() - droppedAt)} ms`);

    // The notice stays up for as long as the link is down.
    proxy.isRefusing = true;
    proxy.dropTraffic();
    await waitForNotice(page, (text) => text.includes("Trying again"));
    proxy.isRefusing = false;
    assert.equal(await waitForConnection(page, 3), playerId);
    await waitForNotice(page, (text) => text === "");
    assert.equal(await getLoadCount(page), 1);
    const addresses = await page.evaluate(() => [location.href, ...Object.keys(sessionStorage)]);
    assert.deepEqual(addresses.filter((address) => address.includes("heartbeat")), []);
  });

  test(`${game.path}: reloads and discards keep the player, and a duplicated tab gets another`, async (t) => {
    const { proxy, page, playerId } = await joinThroughProxy(t, game);

    // The second reload comes before the page has read the new secret.
    await page.addInitScript(() => {
      if (sessionStorage.loadCount === "2") Object.defineProperty(WebSocket.prototype, "onmessage", { set() {} });
    });
    await page.reload();
    await waitForConnection(page);
    await page.addInitScript(suppressPageHide);
    await page.reload();
    assert.equal(await waitForConnection(page), playerId, "after two reloads");

    await page.reload();
    assert.equal(await waitForConnection(page), playerId, "after a discard");

    const duplicate = await duplicateTab(page);
    assert.notEqual(await waitForConnection(duplicate), playerId);
    assert.doesNotMatch(proxy.handshakes.at(-1), /resume\./);
    await waitForFrames(duplicate, 2);
    const notices = [...(await getNotices(page)), ...(await getNotices(duplicate))];
    assert.deepEqual(notices.filter((text) => !["", "Connecting…"].includes(text)), []);
  });

  test(`${game.path}: a new build causes one reload, which keeps the player`, async (t) => {
    const { proxy, page, playerId } = await joinThroughProxy(t, game);
    const reconnect = async () => {
      const buildCheck = page.waitForEvent("requestfinished", (request) => request.url().endsWith("build-id.txt"));
      proxy.reset();
      await buildCheck;
    };
    await reconnect();
    await waitForConnection(page, 2);
    await waitForFrames(page, 5);
    assert.equal(await getLoadCount(page), 1, "with the same build");

    // The scripts still have the old id after the reload, as they would behind a stale cache.
    await page.route("**/build-id.txt", (route) => route.fulfill({ body: "0123456789abcdef" }));
    proxy.reset();
    await waitUntil("a second load", () => getLoadCount(page), (count) => count === 2);
    assert.equal(await waitForConnection(page), playerId);

    await reconnect();
    assert.equal(await waitForConnection(page, 2), playerId);
    await waitForFrames(page, 5);
    assert.equal(await getLoadCount(page), 2, "after a reload for this build");
  });

  test(`${game.path}: a secret that yields another player shows that the session has expired`, async (t) => {
    const { server, page } = await joinThroughProxy(t, game);
    await server.stop();
    await server.start();
    await waitForLoggedNotice(page, /session has expired/);
    await waitForNotice(page, (text) => text === "");
  });
}

test("without Web Locks, a duplicated tab takes no player, and a discarded tab shows a notice", async (t) => {
  const initScript = () => delete Navigator.prototype.locks;
  const { page, playerId } = await joinThroughProxy(t, PAGES[1], { initScript });
  const duplicate = await duplicateTab(page);
  assert.notEqual(await waitForConnection(duplicate), playerId);
  await duplicate.close();

  await page.addInitScript(suppressPageHide);
  await page.reload();
  assert.equal(await waitForConnection(page), playerId, "after a reload");
  await page.reload();
  await waitForLoggedNotice(page, /session has expired/);

  const newPlayerId = await waitForConnection(page);
  await page.addInitScript(() => Object.defineProperty(document, "wasDiscarded", { value: true }));
  await page.reload();
  assert.equal(await waitForConnection(page), newPlayerId, "after a discard that the browser reports");
});

test("a page resumes although the dry run is rejected or never answered", async (t) => {
  const { proxy, page, playerId } = await joinThroughProxy(t, PAGES[1]);
  await page.route("**/ships/ws", (route) => route.fulfill({ status: 429, contentType: "text/plain", body: "full" }));
  proxy.isRefusing = true;
  proxy.reset();
  await waitForLoggedNotice(page, /refused: full/);
  await page.route("**/ships/ws", () => {});
  proxy.isRefusing = false;
  assert.equal(await waitForConnection(page, 2), playerId);
});

test("close code 1013 shows its reason and is retried", async (t) => {
  const { page, mock } = await ships.joinMock(t, "ships", { beforeLoad: (page) => page.addInitScript(installEventLog) });
  await page.keyboard.down("KeyW");
  await waitUntil("one input message", () => mock.received, ({ length }) => length === 1);
  mock.disconnect(1013, "the server is full");
  await waitUntil("the input on a new connection", () => mock.received, ({ length }) => length === 2);
  await waitForLoggedNotice(page, /Disconnected: the server is full/);
});

test("Thoughts: controls pause while disconnected, and a resume undoes no input", async (t) => {
  const { server, proxy, page, playerId } = await joinThroughProxy(t, PAGES[0]);
  const observer = await thoughts.joinGame(t, server.url, OPTIONS);
  const { local: start } = await thoughts.getState(page);

  // Until the timeout, the page cannot know that the link is dead.
  await page.keyboard.down("KeyW");
  proxy.isRefusing = true;
  proxy.dropTraffic();
  await page.keyboard.press("Space");
  await thoughts.waitForState(page, ({ local }) => thoughts.getDistance(local, start) > 3);
  await page.keyboard.up("KeyW");
  const { local: paused } = await thoughts.waitForState(page, ({ notice }) => notice !== "");
  assert.equal(paused.shape, 1);

  await page.keyboard.down("KeyS");
  await page.keyboard.press("Space");
  await waitForFrames(page, 5);
  await page.keyboard.up("KeyS");
  await waitForFrames(page, 2);
  assert.deepEqual((await thoughts.getState(page)).local, paused);

  proxy.isRefusing = false;
  assert.equal(await waitForConnection(page, 2), playerId);
  const hasCaughtUp = (remote) => remote.shape === 1 && thoughts.getDistance(remote, paused) < 0.05;
  await thoughts.waitForState(observer, ({ remotes }) => remotes.some(hasCaughtUp));
  assert.deepEqual((await thoughts.getState(page)).local, paused);
});

for (const game of PAGES.slice(1)) {
  test(`${game.path}: a key pressed while disconnected takes effect after the resume`, async (t) => {
    const { proxy, page, playerId } = await joinThroughProxy(t, game);
    proxy.isRefusing = true;
    proxy.reset();
    await waitForNotice(page, (text) => text !== "");
    await page.keyboard.down("ArrowUp");
    await waitForFrames(page, 5);
    proxy.isRefusing = false;
    await ships.waitForState(page, ({ local }) => local?.id === playerId && local.speed > 0.025);
  });
}
