// Dead link detection. These tests advance a fake clock, so their timing is exact on any machine.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openPage } from "./browser.js";
import { startMockServer } from "./mock-server.js";
import { startServer } from "./processes.js";
import { TIMEOUT_MS, waitUntil } from "./wait.js";

const HEARTBEAT = { type: "heartbeat" };

/** Connects to a mock server that sends `initialMessages` and then nothing. */
async function connectWithFakeClock(t, ...initialMessages) {
  const mock = await startMockServer(t, ...initialMessages, { type: "last" });
  const beforeLoad = async (page) => {
    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(TIMEOUT_MS);
  };
  const page = await openPage(t, `${(await startServer(t)).url}js/generated.js`, { beforeLoad, allowNetworkErrors: true });
  await page.evaluate(async (url) => {
    const { Connection } = await import("/js/connection.js");
    Object.assign(window, { socketCount: 0, messageTypes: [] });
    window.WebSocket = class extends WebSocket {
      constructor(...parameters) {
        super(...parameters);
        window.socketCount += 1;
      }
    };
    const listener = { onMessage: ({ type }) => window.messageTypes.push(type), onClose() {} };
    window.connection = new Connection(new URL(url.replace("ws", "http")), listener);
  }, mock.url);
  const getState = () =>
    page.evaluate(() => ({ socketCount: window.socketCount, notice: window.connection.notice }));
  const waitForMessage = (type) =>
    waitUntil(`a message of type ${type}`, () => page.evaluate(() => window.messageTypes), (types) => types.includes(type));
  const messageTypes = await waitForMessage("last");
  return { page, mock, getState, waitForMessage, messageTypes };
}

test("silence after a heartbeat causes a notice at 5 s, and a new connection within 6 s", async (t) => {
  const { page, getState, messageTypes } = await connectWithFakeClock(t, HEARTBEAT);
  assert.deepEqual(messageTypes, ["last"], "a heartbeat must not reach the game");
  await page.clock.runFor(4900);
  assert.deepEqual(await getState(), { socketCount: 1, notice: "" });
  await page.clock.runFor(300);
  assert.deepEqual(await getState(), { socketCount: 1, notice: "The connection was lost. Trying again…" });
  await page.clock.runFor(800);
  assert.equal((await getState()).socketCount, 2);
});

test("a server that sends no heartbeat may stay silent", async (t) => {
  const { page, getState } = await connectWithFakeClock(t);
  await page.clock.runFor(60_000);
  assert.deepEqual(await getState(), { socketCount: 1, notice: "" });
});

test("a frozen tab, throttled timers or slow frames cause no timeout", async (t) => {
  const { page, mock, getState, waitForMessage } = await connectWithFakeClock(t, HEARTBEAT);
  for (const pauseMs of [6000, 60_000, 600_000]) {
    await page.clock.runFor(2000);
    // Each call fires the due timers once, before the queued message is delivered.
    await page.clock.fastForward(pauseMs);
    await page.clock.fastForward(pauseMs);
    mock.send({ type: `after ${pauseMs}` });
    assert.deepEqual(await getState(), { socketCount: 1, notice: "" }, `after a pause of ${pauseMs} ms`);
    await waitForMessage(`after ${pauseMs}`);
  }
});
