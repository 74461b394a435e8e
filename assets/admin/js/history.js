// Five minutes of samples, with rates derived from the server's counters.

import { countPlayers, sum } from "./status.js";

/** @import { Status, Transport } from "./status.js" */

export const HISTORY_SECONDS = 300;

/** A longer interval between samples means an outage or a hidden page. */
export const MAX_GAP_SECONDS = 5;

/**
 * Players by transport, milliseconds per tick, or bytes per second.
 * @typedef {Transport | "tick" | "sent" | "received"} Series
 * @typedef {Record<Series | "seconds", number>} Sample NaN where a value is unknown.
 */

export class History {
  /** @type {Sample[]} Oldest first. */
  samples = [];
  /** @type {Status | undefined} */
  #previous;

  /**
   * @param {number} seconds The time, by the page's clock.
   * @param {Status} status
   */
  addSample(seconds, status) {
    const previous = this.#previous ?? status;
    const elapsed = status.uptimeSeconds - previous.uptimeSeconds;
    const tickCount = status.steps - previous.steps;
    const tickSeconds = status.stepSeconds - previous.stepSeconds;
    const sent = sum(Object.values(status.sentBytes)) - sum(Object.values(previous.sentBytes));
    const received = sum(Object.values(status.receivedBytes)) - sum(Object.values(previous.receivedBytes));
    // A counter that decreases means a restart, which makes every difference invalid.
    const isMonotonic = Math.min(tickCount, tickSeconds, sent, received) >= 0;
    const isContinuous = isMonotonic && elapsed > 0 && elapsed <= MAX_GAP_SECONDS;
    const sample = {
      seconds,
      websocket: countPlayers(status.players, "websocket"),
      udp: countPlayers(status.players, "udp"),
      bot: countPlayers(status.players, "bot"),
      tick: isContinuous && tickCount > 0 ? (1000 * tickSeconds) / tickCount : NaN,
      sent: isContinuous ? sent / elapsed : NaN,
      received: isContinuous ? received / elapsed : NaN,
    };
    this.#previous = status;
    this.samples = [...this.getSamplesSince(seconds - HISTORY_SECONDS), sample];
    return sample;
  }

  /** @param {number} seconds */
  getSamplesSince(seconds) {
    return this.samples.filter((sample) => sample.seconds >= seconds);
  }
}
