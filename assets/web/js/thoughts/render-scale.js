// Dynamic resolution. A port of client/tracer/src/host/render_scale.rs, which documents the algorithm.

import { RENDER_SCALE } from "../generated.js";

const { targetFrameTime, lateFactor, minLevel, initialLevel, maxLevel } = RENDER_SCALE;
const { minBatchDuration, minBatchFrameCount, maxProbeInterval } = RENDER_SCALE;

export class RenderScaleController {
  #fixedScale;
  #level = initialLevel;
  #hasBeenLate = false;
  /** Seconds per frame. Above the target while the frame rate is not pixel-bound. */
  #budget = targetFrameTime;
  #batch = { frameCount: 0, seconds: 0, longest: 0 };
  /** Consecutive batches on time, and how many trigger a probe. */
  #onTimeCount = 0;
  #probeInterval = 1;
  #isProbing = false;
  /** The state at the first late batch in a row. @type {{level: number, frameTime: number} | null} */
  #baseline = null;

  /** @param {number} fixedScale Up to 1. Anything but a positive number selects dynamic resolution. */
  constructor(fixedScale) {
    this.#fixedScale = fixedScale > 0 ? Math.min(fixedScale, 1) : null;
  }

  /** The fraction of the full width and height to trace. */
  get scale() {
    return this.#fixedScale ?? this.#level / maxLevel;
  }

  /** @param {number} seconds Since the previous drawn frame. */
  recordFrame(seconds) {
    const batch = this.#batch;
    batch.frameCount += 1;
    batch.seconds += seconds;
    batch.longest = Math.max(batch.longest, seconds);
    // The longest frame is an outlier, such as a hitch or time in a hidden tab.
    const trimmedSeconds = batch.seconds - batch.longest;
    if (trimmedSeconds < minBatchDuration || batch.frameCount < minBatchFrameCount) return;
    const frameTime = trimmedSeconds / (batch.frameCount - 1);
    batch.frameCount = batch.seconds = batch.longest = 0;
    if (frameTime > this.#budget * lateFactor) this.#handleLate(frameTime);
    else this.#handleOnTime(frameTime);
  }

  /** @param {number} frameTime */
  #handleLate(frameTime) {
    this.#onTimeCount = 0;
    this.#hasBeenLate = true;
    if (this.#isProbing) {
      this.#isProbing = false;
      this.#level -= 1;
      this.#probeInterval = Math.min(this.#probeInterval * 2, maxProbeInterval);
      return;
    }
    const baseline = this.#baseline;
    const isUnchanged =
      baseline && baseline.frameTime < frameTime * lateFactor && frameTime < baseline.frameTime * lateFactor;
    if (isUnchanged && this.#level === minLevel) {
      // Not pixel-bound, as on a 30 Hz display: restore the resolution.
      this.#level = baseline.level;
      this.#budget = frameTime;
      this.#baseline = null;
      return;
    }
    this.#baseline ??= { level: this.#level, frameTime };
    // Cost is proportional to the square of the scale.
    this.#level = Math.max(Math.floor(this.#level * Math.sqrt(this.#budget / frameTime)), minLevel);
  }

  /** @param {number} frameTime */
  #handleOnTime(frameTime) {
    if (!this.#hasBeenLate) this.#level = maxLevel;
    this.#budget = Math.max(Math.min(this.#budget, frameTime), targetFrameTime);
    this.#baseline = null;
    if (this.#isProbing) this.#probeInterval = 1;
    this.#onTimeCount += 1;
    this.#isProbing = this.#onTimeCount >= this.#probeInterval && this.#level < maxLevel;
    if (this.#isProbing) this.#level += 1;
  }
}
