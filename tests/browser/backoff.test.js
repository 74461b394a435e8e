import assert from "node:assert/strict";
import { test } from "node:test";
import { openBlankPage } from "./browser.js";

test("the reconnection delay", async (t) => {
  const page = await openBlankPage(t);
  /** Returns a new `Backoff`'s delay after each of `openDurations`. */
  const takeDelays = (openDurations, jitter) =>
    page.evaluate(async ({ openDurations, jitter }) => {
      const { Backoff } = await import("/js/backoff.js");
      const backoff = new Backoff();
      return openDurations.map((openDuration) => backoff.takeDelay(openDuration, jitter));
    }, { openDurations, jitter });

  await t.test("doubles from 0.5 s to 8 s, and jitter shortens it by up to half", async () => {
    assert.deepEqual(await takeDelays(Array(6).fill(0), 1), [0.5, 1, 2, 4, 8, 8]);
    assert.deepEqual(await takeDelays(Array(6).fill(0), 0), [0.25, 0.5, 1, 2, 4, 4]);
  });

  await t.test("is reset only by a connection that was open for more than 5 s", async () => {
    assert.deepEqual(await takeDelays([0, 0, 0, 5, 5.1, 0], 1), [0.5, 1, 2, 4, 0.5, 1]);
  });
});
