import assert from "node:assert/strict";
import { createServer, request } from "node:http";
import { test } from "node:test";
import { WebSocket, WebSocketServer } from "ws";
import { MARKUP, openPage, pauseFrames, waitForFrames, waitForNotice } from "./browser.js";
import { listenOnLoopback, startServer } from "./processes.js";
import { getDistance, getState, joinGame, moveToOrigin, startThoughtsMock, waitForState } from "./thoughts-page.js";
import { waitUntil } from "./wait.js";

const JOIN = { type: "player_join", position: [0, 0, -3], color: [1, 0, 0], shape: 0 };

test("pages reconnect after a server restart, and keep no stale players", async (t) => {
  const server = await startServer(t, "--bots", "3");
  const options = { allowNetworkErrors: true };
  const pages = [await joinGame(t, server.url, options), await joinGame(t, server.url, options)];
  for (const page of pages) await waitForState(page, ({ population }) => population === 5);

  await server.stop();
  for (const page of pages) {
    await waitForNotice(page, (text) => text !== "");
    await waitForState(page, ({ remotes }) => remotes.length === 0);
  }

  await server.start();
  for (const page of pages) {
    await waitForState(page, ({ remotes, population }) => population === 5 && remotes.length === 4);
    await waitForNotice(page, (text) => text === "");
  }
  const { local } = await getState(pages[1]);
  await waitForState(pages[0], ({ remotes }) => remotes.some(({ id }) => id === local.id));
});

test("a rejection shows the server's reason, and the room name as plain text", async (t) => {
  const server = await startServer(t);
  const query = `?room=${encodeURIComponent(MARKUP)}`;
  const response = await fetch(`${server.url}ws${query}`);
  assert.equal(response.status, 400);
  const reason = (await response.text()).trim();
  assert.notEqual(reason, "");

  const page = await openPage(t, server.url + query, { allowNetworkErrors: true });
  await waitForNotice(page, (text) => text.includes(reason));
  assert.match(await page.textContent("#room"), new RegExp(MARKUP));
  assert.equal(await page.locator("img").count(), 0);
});

test("malformed messages from a third-party server are ignored", async (t) => {
  const { mock, pageUrl } = await startThoughtsMock(t);
  const page = await joinGame(t, pageUrl);
  const move = { type: "position_update", playerId: "good" };
  const messages = [
    { ...JOIN, playerId: "good" },
    ...["", "{", "null", "7", "[]", '"welcome"', "{}", Buffer.from([0, 255])],
    { type: "unknown_type" },
    { type: "constructor" },
    { type: "welcome", playerId: {} },
    { type: "game_state", players: null },
    { type: "game_state", players: [null, 7, {}] },
    { ...JOIN, playerId: null },
    { ...JOIN, playerId: "me" },
    { ...JOIN, playerId: "no-position", position: undefined },
    { ...JOIN, playerId: "bad-color", color: "red" },
    { ...JOIN, playerId: "bad-shape", shape: 3 },
    { ...move, position: [null, 0, 1] },
    { ...move, position: ["1", "0", "1"] },
    { ...move, position: [1] },
    '{"type": "position_update", "playerId": "good", "position": [1e999, 0, 0]}',
    { ...move, playerId: "unknown", position: [1, 0, 1] },
    { type: "shape_update", playerId: "good", shape: 1.5 },
    { type: "player_leave" },
    { ...JOIN, playerId: "last", timestamp: "soon" },
  ];
  mock.send(...messages);

  // Once a later, valid move has been played back to its end, any accepted earlier move would be visible too.
  mock.send({ ...JOIN, playerId: "sentinel" }, { ...move, playerId: "sentinel", position: [1, 0, 1] });
  await waitForState(page, ({ remotes }) => remotes.some(({ id, x, z }) => id === "sentinel" && x === 1 && z === 1));
  await waitForFrames(page, 2);
  const { local, remotes, notice } = await getState(page);
  assert.deepEqual([local.id, notice], ["me", ""]);
  const joined = { x: 0, z: -3, color: [1, 0, 0], shape: 0 };
  assert.deepEqual(remotes, [
    { ...joined, id: "good" },
    { ...joined, id: "last" },
    { ...joined, id: "sentinel", x: 1, z: 1 },
  ]);
});

test("a player id that contains HTML is shown as plain text", async (t) => {
  const { mock, pageUrl } = await startThoughtsMock(t);
  const page = await joinGame(t, pageUrl);
  await moveToOrigin(page);
  mock.send({ ...JOIN, playerId: MARKUP });
  await waitUntil(`the name tag ${MARKUP}`, () => page.innerText("#name-tags"), (text) => text.includes(MARKUP));
  assert.equal(await page.locator("img").count(), 0);
});

test("under a path prefix, the page loads and connects under that prefix", async (t) => {
  const server = await startServer(t, "--bots", "1");
  const paths = [];
  const getUpstreamUrl = (path) => server.url + path.replace(/^\/arcade\//, "");
  const proxy = createServer(({ url, headers }, response) => {
    paths.push(url);
    const forwardResponse = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request(getUpstreamUrl(url), { headers }, forwardResponse).on("error", () => response.destroy()).end();
  });
  new WebSocketServer({ server: proxy }).on("connection", (socket, { url }) => {
    paths.push(url);
    const upstream = new WebSocket(getUpstreamUrl(url)).on("message", (text) => socket.send(String(text)));
    socket.on("close", () => upstream.terminate());
  });

  const page = await joinGame(t, `http://${await listenOnLoopback(t, proxy)}/arcade/`);
  await waitForState(page, ({ population }) => population === 2);
  assert(paths.includes("/arcade/v1/games/thoughts-ws?heartbeat=1"), `the requested paths were ${paths}`);
  assert.deepEqual(paths.filter((path) => !path.startsWith("/arcade/")), []);
});

test("a reloaded page resumes its player, and a replaced page does not reconnect", async (t) => {
  const server = await startServer(t);
  const page = await joinGame(t, server.url);
  const observer = await joinGame(t, server.url);
  await page.keyboard.press("Space");
  await waitForState(observer, ({ remotes }) => remotes[0]?.shape === 1);
  const { local } = await getState(page);

  const welcome = new Promise((resolve) => {
    page.on("websocket", (socket) => socket.once("framereceived", ({ payload }) => resolve(JSON.parse(payload))));
  });
  await page.reload();
  const resumed = (await waitForState(page, (state) => state.local.id)).local;
  assert.deepEqual([resumed.id, resumed.shape], [local.id, 1]);
  const hasSameColor = resumed.color.every((channel, index) => Math.abs(channel - local.color[index]) < 0.01);
  const comparison = `expected ${JSON.stringify(local)}, got ${JSON.stringify(resumed)}`;
  assert(getDistance(resumed, local) < 0.02 && hasSameColor, comparison);
  await waitForState(observer, ({ remotes }) => remotes.length === 1 && remotes[0].id === local.id);

  const replacement = new WebSocket(`ws://${server.host}/ws`, `resume.${(await welcome).secret}`);
  t.after(() => replacement.terminate());
  await waitForNotice(page, (text) => text.includes("resumed elsewhere"));
  // A resumed player is visible until its new connection ends.
  replacement.terminate();
  await waitForState(observer, ({ remotes }) => remotes.length === 0);

  await page.reload();
  assert.notEqual((await waitForState(page, (state) => state.local.id)).local.id, local.id);
});

test("a page on HTTPS connects over wss, and retries with exponential backoff and jitter", async (t) => {
  const page = await openPage(t, `${(await startServer(t)).url}?offline`);
  const { urls, delays } = await page.evaluate(async () => {
    const { Connection, getSocketUrl } = await import("./js/connection.js");
    const [urls, delays, timers] = [[], [], []];
    let socket, onFirstSocket;
    const firstSocket = new Promise((resolve) => (onFirstSocket = resolve));
    window.WebSocket = function (url) {
      urls.push(url);
      onFirstSocket();
      return (socket = { close() {} });
    };
    new Connection(getSocketUrl(new URL("https://game.test/arcade/?room=red"), "ws"), { onClose() {} });
    await firstSocket;
    const { setTimeout } = window;
    window.setTimeout = (callback, delay) => void timers.push({ callback, delay });
    while (delays.length < 8) {
      socket.onopen();
      socket.onclose({ code: 1001 });
      delays.push(timers.at(-1).delay);
      timers.at(-1).callback();
    }
    window.setTimeout = setTimeout;
    return { urls, delays };
  });

  assert.deepEqual([...new Set(urls)], ["wss://game.test/arcade/ws?room=red&heartbeat=1"]);
  const ratios = delays.map((delay, attempt) => delay / Math.min(500 * 2 ** attempt, 8000));
  assert(ratios.every((ratio) => ratio >= 0.5 && ratio <= 1), `delays out of range: ${delays}`);
  assert(new Set(ratios).size > 4, `delays without jitter: ${delays}`);
});

test("a page that gets no frames stays connected, and shows the current state when frames resume", async (t) => {
  const { mock, pageUrl } = await startThoughtsMock(t);
  const page = await joinGame(t, pageUrl);
  mock.send({ ...JOIN, playerId: "moving" });
  mock.send({ ...JOIN, playerId: "leaving" });
  await waitForState(page, ({ remotes }) => remotes.length === 2);

  const resumeFrames = await pauseFrames(page);
  // The pause is this test's input, not a wait for an outcome: a longer one is equally valid.
  await page.waitForTimeout(1000);
  for (let x = 1; x <= 400; x++) mock.send({ type: "position_update", playerId: "moving", position: [x / 10, 0, 0] });
  mock.send({ type: "player_leave", playerId: "leaving" });
  await waitForState(page, ({ population }) => population === 2);
  await resumeFrames();

  await waitForState(page, ({ remotes }) => remotes.length === 1 && Math.abs(remotes[0].x - 40) < 0.01);
  assert.equal(mock.received.filter(({ type }) => type === "player_join").length, 1);
});
