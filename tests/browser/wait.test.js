import assert from "node:assert/strict";
import { test } from "node:test";
import { waitUntil } from "./wait.js";

test("waitUntil returns the first value that satisfies the predicate", async () => {
  let count = 0;
  assert.equal(await waitUntil("a count of 3", () => ++count, (value) => value === 3), 3);
});

test("a waitUntil timeout reports the expectation and the last value", async () => {
  const waiting = waitUntil("2 players", () => ({ population: 1 }), ({ population }) => population === 2, 0);
  await assert.rejects(waiting, /timed out after 0 ms\nexpected: 2 players\nlast seen: \{ population: 1 \}$/);
});

test("a waitUntil timeout reports the last exception", async () => {
  const waiting = waitUntil("a response", () => Promise.reject(new Error("ECONNREFUSED")), Boolean, 0);
  await assert.rejects(waiting, /last seen: undefined, with Error: ECONNREFUSED$/);
});
