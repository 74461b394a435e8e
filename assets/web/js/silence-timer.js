// A timeout that excludes time in which the page could not receive: a frozen tab, or a blocked main thread.

const CHECK_INTERVAL_MS = 250;
/** The most that one late check counts. Queued messages are delivered between checks. */
const MAX_CHECK_DURATION_MS = 1000;

export class SilenceTimer {
  #onTimeout;
  #remainingMs = 0;
  #checkedAt = 0;
  #intervalId = 0;

  /** @param {() => void} onTimeout */
  constructor(onTimeout) {
    this.#onTimeout = onTimeout;
  }

  /** @param {number} timeoutMs Replaces any earlier timeout. */
  start(timeoutMs) {
    this.#remainingMs = timeoutMs;
    this.#checkedAt = performance.now();
    this.#intervalId ||= setInterval(() => this.#checkTimeout(), CHECK_INTERVAL_MS);
  }

  stop() {
    clearInterval(this.#intervalId);
    this.#intervalId = 0;
  }

  #checkTimeout() {
    const now = performance.now();
    this.#remainingMs -= Math.min(now - this.#checkedAt, MAX_CHECK_DURATION_MS);
    this.#checkedAt = now;
    if (this.#remainingMs > 0) return;
    this.stop();
    this.#onTimeout();
  }
}
