// Angles and exponential smoothing.

export const TAU = 2 * Math.PI;

/**
 * The fraction of a difference that exponential smoothing removes in `seconds`. Independent of the frame rate.
 * @param {number} seconds
 * @param {number} timeConstant In seconds.
 */
export function getSmoothingFactor(seconds, timeConstant) {
  return 1 - Math.exp(-seconds / timeConstant);
}

/**
 * Returns the equivalent angle from -π to π.
 * @param {number} angle In radians.
 */
export function wrapAngle(angle) {
  return angle - TAU * Math.round(angle / TAU);
}

/**
 * The Euclidean remainder: from 0 up to `period`, also for a negative `value`.
 * @param {number} value
 * @param {number} period
 */
export function modulo(value, period) {
  return value - period * Math.floor(value / period);
}
