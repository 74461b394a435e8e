import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { test } from "node:test";
import { WebSocket } from "ws";
import { History } from "../../assets/admin/js/history.js";
import { MARKUP, openPage, waitForText } from "./browser.js";
import { addCleanup, listenOnLoopback, startServer } from "./processes.js";
import { waitUntil } from "./wait.js";

const ASSETS = new URL("../../assets/admin", import.meta.url);
const CONTENT_TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
const POLICY = "default-src 'self'; connect-src * ws: wss:; img-src 'self' data:; base-uri 'none'; form-action 'none'";
const LAPTOP = { width: 1280, height: 800 };

const STATUS = {
  version: "0.1.0",
  uptimeSeconds: 10,
  strain: "none",
  steps: 300,
  stepSeconds: 0.5,
  sentBytes: { websocket: 5000, udp: 0 },
  receivedBytes: { websocket: 500, udp: 0 },
  disconnects: {},
  refusals: {},
  droppedDatagrams: 0,
  players: [{ game: "thoughts", transport: "websocket", count: 1 }],
  watchers: 0,
  roomCount: 1,
  rooms: [{ game: "thoughts", name: "lobby", players: 1, positions: [[10, -20, "websocket"]] }],
  cluster: null,
};

/** Opens the status page on a mock that serves `mock.status`, or a 503 while `mock.failure` is set. */
async function openMock(t, overrides, options) {
  const mock = { status: { ...STATUS, ...overrides }, failure: "" };
  mock.server = createServer(async ({ url }, response) => {
    if (url === "/status.json") {
      return response.writeHead(mock.failure ? 503 : 200).end(mock.failure || JSON.stringify(mock.status));
    }
    const path = url === "/" ? "/index.html" : url;
    const file = await readFile(new URL(ASSETS + path)).catch(() => null);
    if (!file) return response.writeHead(404).end();
    const headers = { "content-type": CONTENT_TYPES[extname(path)], "content-security-policy": POLICY };
    response.writeHead(200, headers).end(file);
  });
  const page = await openPage(t, `http://${await listenOnLoopback(t, mock.server)}/`, { viewport: LAPTOP, ...options });
  await page.waitForSelector("main");
  return { mock, page };
}

function getTableCells(locator) {
  return locator.locator("tr").evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

function waitForBanner(page, pattern) {
  return waitForText(page, "#banners", pattern);
}

/** Counts the pixels of a room map that have the colour of `transport`. */
function countDotPixels(figure, transport) {
  return figure.locator("canvas").evaluate((canvas, transport) => {
    const hex = getComputedStyle(canvas).getPropertyValue(`--${transport}`);
    const color = [...hex.match(/\w\w/g).map((byte) => parseInt(byte, 16)), 255];
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const hasColor = (offset) => color.every((byte, channel) => data[offset + channel] === byte);
    return data.filter((_, offset) => offset % 4 === 0 && hasColor(offset)).length;
  }, transport);
}

test("the status page shows a real server's bots, and a map of the lobby", async (t) => {
  const server = await startServer(t, "--admin-listen", "127.0.0.1:0", "--bots", "5");
  const [, url] = await server.waitForLog(/status page at (http:\/\/[^/\s]+\/)/);
  const page = await openPage(t, url, { viewport: LAPTOP });
  // The simulation does not tick until a client connects.
  const spectator = new WebSocket(`ws://${server.host}/ws`);
  addCleanup(t, () => spectator.terminate());
  await once(spectator, "open");

  const getGameRows = async () => (await getTableCells(page.locator("#games"))).map(String);
  await waitUntil("the row thoughts,0,0,5", getGameRows, (rows) => rows.includes("thoughts,0,0,5"));
  const lobby = page.locator("#room-maps figure", { hasText: "lobby" }).filter({ hasText: "thoughts · 5 players" });
  await waitUntil("bot pixels on the map", () => countDotPixels(lobby, "bot"));
  await waitForText(page, "#spectators", "1");
  await waitForText(page, "#tick-time", /^[\d.]+ ms$/);
  assert.equal(await page.isHidden("#cluster"), true);
});

test("a room's map has dots in their transport's colour, and is removed with the room", async (t) => {
  const { mock, page } = await openMock(t);
  const lobby = page.locator("#room-maps figure");
  assert.notEqual(await countDotPixels(lobby, "websocket"), 0);
  assert.equal(await countDotPixels(lobby, "bot"), 0);

  mock.status = { ...STATUS, rooms: [], roomCount: 0 };
  await lobby.waitFor({ state: "detached" });
});

test("a cluster's servers are listed with their rooms, until Redis is unreachable", async (t) => {
  const servers = [
    { url: "http://b.example", connections: 0, rooms: [] },
    { url: "http://a.example", connections: 12, rooms: [{ game: "ships", name: "den", connections: 12 }] },
  ];
  const { mock, page } = await openMock(t, { cluster: { reachable: true, self: "http://a.example", servers } });
  assert.deepEqual(await page.locator("#servers h3").allInnerTexts(), ["http://a.example", "http://b.example"]);
  assert.deepEqual(await getTableCells(page.locator("#servers .self")), [["den", "ships", "12"]]);
  await waitForBanner(page, /^$/);

  mock.status.cluster = { reachable: false, self: "http://a.example", servers: [] };
  await waitForBanner(page, /Redis is unreachable/);
  assert.equal(await page.locator("#servers h3").count(), 0);
});

test("HTML from the server is shown as plain text on the status page", async (t) => {
  const room = { game: MARKUP, name: MARKUP, players: 0, connections: 1, positions: [] };
  const { mock, page } = await openMock(
    t,
    {
      version: MARKUP,
      disconnects: { [MARKUP]: 1 },
      refusals: { [MARKUP]: 1 },
      players: [{ game: MARKUP, transport: "udp", count: 1 }],
      rooms: [room],
      cluster: { reachable: true, self: MARKUP, servers: [{ url: MARKUP, connections: 1, rooms: [room] }] },
    },
    { allowNetworkErrors: true },
  );
  mock.failure = MARKUP;
  await waitForBanner(page, /not answering \(503/);
  for (const id of ["server-info", "banners", "games", "disconnects", "rejections", "room-maps", "servers"]) {
    const text = await page.innerText(`#${id}`);
    assert(text.includes(MARKUP), `expected #${id} to contain ${MARKUP}, got ${text}`);
  }
  assert.equal(await page.locator("img").count(), 0);
});

test("a banner reports overload and failed polls, and clears on recovery", async (t) => {
  const { mock, page } = await openMock(t, { strain: "full" }, { allowNetworkErrors: true });
  await waitForBanner(page, /overloaded: new connections are rejected/);

  mock.failure = "the simulation does not respond";
  await waitForBanner(page, /not answering \(503 the simulation does not respond\)/);

  Object.assign(mock, { status: STATUS, failure: "" });
  await waitForBanner(page, /^$/);

  mock.server.close().closeAllConnections();
  await waitForBanner(page, /not answering/);
});

test("rates are counter differences, and a restart leaves a gap rather than a spike", () => {
  const history = new History();
  const sentBytes = { websocket: 6000, udp: 500 };
  const later = { ...STATUS, uptimeSeconds: 12, steps: 350, stepSeconds: 0.75, sentBytes };
  const samples = [STATUS, later, STATUS, later].map((status, index) => history.addSample(2 * index, status));
  assert.deepEqual(samples.map(({ tick }) => tick), [NaN, 5, NaN, 5]);
  assert.deepEqual(samples.map(({ sent }) => sent), [NaN, 750, NaN, 750]);
});
