// These tests advance a fake clock, so their timing is exact on any machine.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openPage } from "./browser.js";
import { getDistance, getState, moveToOrigin, startThoughtsMock } from "./thoughts-page.js";
import { TIMEOUT_MS, waitUntil } from "./wait.js";

const WALK_SPEED = 12;

/** Joins at the origin, with an animation frame every `frameMs` of fake time. */
async function joinWithFakeClock(t, frameMs) {
  const { mock, pageUrl } = await startThoughtsMock(t);
  const beforeLoad = async (page) => {
    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(TIMEOUT_MS);
    await page.addInitScript((frameMs) => {
      window.requestAnimationFrame = (callback) => setTimeout(() => callback(performance.now()), frameMs);
      window.reportTimes = [];
      const { send } = WebSocket.prototype;
      WebSocket.prototype.send = function (text) {
        if (JSON.parse(text).type === "position_update") window.reportTimes.push(performance.now());
        send.call(this, text);
      };
    }, frameMs);
  };
  const viewport = { width: 64, height: 40 };
  const page = await openPage(t, pageUrl, { beforeLoad, viewport });
  const hasJoined = (messages) => messages.some(({ type }) => type === "player_join");
  await waitUntil("a player_join message", () => mock.received, hasJoined);
  await moveToOrigin(page);
  await page.clock.runFor(200);
  return { page, mock };
}

async function holdKeys(page, keys, ms) {
  for (const key of keys) await page.keyboard.down(key);
  await page.clock.runFor(ms);
  for (const key of keys) await page.keyboard.up(key);
}

for (const frameMs of [8, 40, 200]) {
  test(`a player moves ${WALK_SPEED} units a second at ${1000 / frameMs} frames a second`, async (t) => {
    const { page } = await joinWithFakeClock(t, frameMs);
    await holdKeys(page, ["KeyW", "KeyD"], 1000);
    const distance = getDistance((await getState(page)).local);
    assert(Math.abs(distance - WALK_SPEED) < 0.01, `expected ${WALK_SPEED} units, got ${distance}`);
  });
}

test("position reports are at least 50 ms apart, and end when the player stops", async (t) => {
  const { page } = await joinWithFakeClock(t, 8);
  await holdKeys(page, ["KeyW"], 500);
  await page.clock.runFor(100);
  const times = await page.evaluate(() => window.reportTimes);
  const gaps = times.slice(1).map((time, index) => time - times[index]);
  assert(gaps.length >= 8 && Math.min(...gaps) >= 50, `expected 8 or more gaps of at least 50 ms, got ${gaps}`);

  await page.clock.runFor(300);
  assert.deepEqual(await page.evaluate(() => window.reportTimes), times);
});

test("the final position is reported, however short the move", async (t) => {
  const { page, mock } = await joinWithFakeClock(t, 4);
  // A move of 4 ms is below the report threshold of 0.1 units. The longer ones end between two reports.
  for (const ms of [4, 28, 68]) {
    const before = await getState(page);
    await holdKeys(page, ["KeyW"], ms);
    await page.clock.runFor(100);
    const { local } = await getState(page);
    assert(getDistance(local, before.local) > 0, `the player did not move in ${ms} ms`);
    const isFinalPosition = ({ position: [x, , z] }) => getDistance(local, { x, z }) < 0.01;
    await waitUntil(`a report of (${local.x}, ${local.z})`, () => mock.received.at(-1), isFinalPosition);
  }
});
