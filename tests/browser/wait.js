// Polling for an outcome.

import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";

/** Only a failing test waits this long, so it allows for software rendering on a busy machine. */
export const TIMEOUT_MS = 180_000;
const POLL_INTERVAL_MS = 50;

/**
 * Polls `getValue` until its result satisfies `isExpected`, and returns that result. An exception from either function
 * counts as a failed attempt. The timeout's error gives `expectation` and the last value or exception.
 */
export async function waitUntil(expectation, getValue, isExpected = Boolean, timeoutMs = TIMEOUT_MS) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    let value, cause;
    try {
      value = await getValue();
      if (isExpected(value)) return value;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) {
      const lastSeen = inspect(value, { depth: 5 }) + (cause ? `, with ${cause}` : "");
      const message = `waitUntil timed out after ${timeoutMs} ms\nexpected: ${expectation}\nlast seen: ${lastSeen}`;
      throw new Error(message, { cause });
    }
    await sleep(POLL_INTERVAL_MS);
  }
}
