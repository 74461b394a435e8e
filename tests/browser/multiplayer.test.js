import assert from "node:assert/strict";
import { test } from "node:test";
import { openPage, waitForFrames, waitForText } from "./browser.js";
import { startServer } from "./processes.js";
import { getDistance, getState, joinGame, waitForState } from "./thoughts-page.js";
import { waitUntil } from "./wait.js";

/** The server rounds each coordinate to a multiple of this. */
const POSITION_PRECISION = 0.01;

test("two pages see each other join, move, change shape and leave", async (t) => {
  const server = await startServer(t);
  const ann = await joinGame(t, server.url);
  const bob = await joinGame(t, server.url);

  for (const [actor, observer] of [[ann, bob], [bob, ann]]) {
    const { local } = await getState(actor);
    const seesActor = ({ remotes, population }) => population === 2 && remotes[0]?.id === local.id;
    const { remotes } = await waitForState(observer, seesActor);
    const hasSameColor = remotes[0].color.every((channel, index) => Math.abs(channel - local.color[index]) < 0.01);
    assert(hasSameColor, `expected the colour ${local.color}, got ${remotes[0].color}`);

    await actor.keyboard.down("KeyW");
    await waitForState(observer, ({ remotes }) => getDistance(remotes[0], local) > 2);
    await actor.keyboard.up("KeyW");
    await waitForFrames(actor, 2);
    const stopped = await getState(actor);
    await waitForState(observer, ({ remotes }) => getDistance(remotes[0], stopped.local) < POSITION_PRECISION);

    await actor.keyboard.press("Space");
    await waitForState(observer, ({ remotes }) => remotes[0].shape === 1);
  }
  await waitForText(ann, "#population", /\b2\b/);

  await bob.close();
  await waitForState(ann, ({ remotes, population }) => population === 1 && remotes.length === 0);
  await waitForText(ann, "#population", /\b1\b/);
});

test("the copied link joins the same room, which is isolated from the lobby", async (t) => {
  const server = await startServer(t, "--bots", "3");
  const host = await joinGame(t, `${server.url}?room=den`, { permissions: ["clipboard-read", "clipboard-write"] });
  await waitForText(host, "#room", /den/);
  await host.click("#copy-link");
  const link = await waitUntil("a link on the clipboard", () => host.evaluate(() => navigator.clipboard.readText()));
  assert.equal(link, `${server.url}?room=den`);

  const { local } = await getState(await joinGame(t, link));
  await waitForState(host, ({ remotes }) => remotes.length === 1 && remotes[0].id === local.id);
});

test("offline mode simulates bots without a socket, and testDisconnection removes one", async (t) => {
  const server = await startServer(t);
  const sockets = [];
  const beforeLoad = (page) => page.on("websocket", (socket) => sockets.push(socket.url()));
  const page = await openPage(t, `${server.url}?offline`, { beforeLoad });
  const before = await waitForState(page, ({ remotes }) => remotes.length > 0);
  await waitForState(page, ({ remotes }) => getDistance(remotes[0], before.remotes[0]) > 1);

  await page.evaluate("testDisconnection()");
  const after = await waitForState(page, ({ remotes }) => remotes.length === before.remotes.length - 1);
  assert.equal(after.population, before.population - 1);
  assert.deepEqual(sockets, []);
});
