// Snapshot interpolation. Times are in seconds.
// A port of common/protocol/src/interpolation.rs, which documents the algorithm.

import {
  CATCH_UP_SPEED,
  INTERPOLATION_DELAY,
  MAX_COVERED_GAP,
  MAX_SAMPLES,
  REPEAT_DURATION,
  TICK_DURATION,
} from "./generated.js";
import { clamp } from "./math.js";

/** Estimates server time, less the mean latency. */
export class PlaybackClock {
  #offset = 0;
  #sampleCount = 0;

  /**
   * @param {number} serverTime
   * @param {number} now
   */
  addSample(serverTime, now) {
    const error = serverTime - now - this.#offset;
    this.#sampleCount = Math.abs(error) > 0.5 ? 1 : Math.min(this.#sampleCount + 1, 64);
    this.#offset += error / this.#sampleCount;
  }

  /** @param {number} now */
  getPlaybackTime(now) {
    return now + this.#offset - INTERPOLATION_DELAY;
  }
}

/** One player's recent positions, by server time. */
export class Track {
  #samples;
  #movedAt;
  #infrequentAt;
  #drawnAt;
  #lag = 0;
  #targetLag = 0;

  /**
   * @param {number} time
   * @param {number} x
   * @param {number} z
   */
  constructor(time, x, z) {
    this.#samples = [{ time, x, z }];
    this.#movedAt = this.#infrequentAt = time;
    this.#drawnAt = time - INTERPOLATION_DELAY;
  }

  /**
   * @param {number} time
   * @param {number} x
   * @param {number} z
   * @param {number} minSpeed Slower movement counts as a pause followed by a move.
   */
  addSample(time, x, z, minSpeed) {
    const samples = this.#samples;
    const last = samples[samples.length - 1];
    if (x === last.x && z === last.z) return;
    const maxDuration = Math.max(Math.sqrt((x - last.x) ** 2 + (z - last.z) ** 2) / minSpeed, MAX_COVERED_GAP);
    const duration = clamp(Math.min(time - this.#movedAt, maxDuration), TICK_DURATION / 2, 1);
    this.#movedAt = time;
    const repeatTime = this.#targetLag > 0 ? Math.min(time - duration - this.#infrequentAt, REPEAT_DURATION) : 0;
    const lag = duration > INTERPOLATION_DELAY + TICK_DURATION / 2 ? duration + repeatTime - MAX_COVERED_GAP : 0;
    if (lag > 0 || time >= this.#infrequentAt + REPEAT_DURATION) this.#targetLag = lag;
    if (lag > 0) this.#infrequentAt = time;

    const drawnUntil = Math.min(this.#drawnAt - this.#lag + TICK_DURATION, time + INTERPOLATION_DELAY);
    const start = Math.max(time - duration, last.time, drawnUntil);
    if (start > last.time) samples.push({ time: start, x: last.x, z: last.z });
    samples.push({ time: Math.max(time, start + duration / CATCH_UP_SPEED), x, z });
    while (samples.length > MAX_SAMPLES) samples.shift();
  }

  /**
   * @param {{x: number, z: number}} output Receives the interpolated position.
   * @param {number} playbackTime
   */
  writePosition(output, playbackTime) {
    const elapsed = Math.max(playbackTime - this.#drawnAt, 0);
    this.#lag += clamp(4 * (this.#targetLag - this.#lag), -0.4, 0.5) * Math.min(elapsed, 0.25);
    this.#drawnAt = playbackTime;

    const samples = this.#samples;
    const centerTime = playbackTime - this.#lag;
    while (samples.length > 1 && samples[1].time <= centerTime - TICK_DURATION) samples.shift();
    const first = samples[0];
    let x = 0;
    let z = 0;
    for (let tap = -1, index = 0; tap <= 1; tap++) {
      const time = centerTime + tap * TICK_DURATION;
      while (index + 1 < samples.length && samples[index + 1].time <= time) index++;
      const from = samples[index];
      const to = samples[index + 1] ?? from;
      const fraction = to.time > from.time ? Math.max(time - from.time, 0) / (to.time - from.time) : 0;
      x += from.x - first.x + (to.x - from.x) * fraction;
      z += from.z - first.z + (to.z - from.z) * fraction;
    }
    output.x = first.x + x / 3;
    output.z = first.z + z / 3;
  }
}
