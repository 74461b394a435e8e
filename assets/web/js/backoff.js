// Exponential backoff with jitter, in seconds. A port of client/net/src/backoff.rs.

import { INITIAL_RECONNECT_DELAY, MAX_RECONNECT_DELAY, STABLE_CONNECTION_DURATION } from "./generated.js";

export class Backoff {
  #upperBound = INITIAL_RECONNECT_DELAY;

  /**
   * Records a failure, and returns the delay before the next attempt.
   * @param {number} openDuration How long the connection was open, or 0.
   * @param {number} jitter From 0 to 1: selects 50% to 100% of the upper bound.
   */
  takeDelay(openDuration, jitter) {
    if (openDuration > STABLE_CONNECTION_DURATION) this.#upperBound = INITIAL_RECONNECT_DELAY;
    const delay = (this.#upperBound * (1 + jitter)) / 2;
    this.#upperBound = Math.min(2 * this.#upperBound, MAX_RECONNECT_DELAY);
    return delay;
  }
}
