// The movement rule and spawn values. Ports of the Rust in common/src/thoughts.

import { BOUNDARY, WALK_SPEED } from "../generated.js";
import { clamp } from "../math.js";

/** @type {(coordinate: number) => number} */
export const clampToFloor = (coordinate) => clamp(coordinate, -BOUNDARY, BOUNDARY);

/**
 * @param {{x: number, z: number}} player
 * @param {number} x The input direction, in world space.
 * @param {number} z
 * @param {number} seconds
 */
export function movePlayer(player, x, z, seconds) {
  const distance = (WALK_SPEED * seconds) / Math.max(Math.hypot(x, z), 1);
  player.x = clampToFloor(player.x + x * distance);
  player.z = clampToFloor(player.z + z * distance);
}

/** Uniform within 90% of `BOUNDARY`. */
export function getRandomPosition() {
  const [x, z] = [Math.random(), Math.random()].map((fraction) => (1.8 * fraction - 0.9) * BOUNDARY);
  return { x, z };
}

/** @type {(hue: number) => number[]} A saturated RGB colour. All values are from 0 to 1. */
export const hueToColor = (hue) =>
  [0, 2, 1].map((thirds) => 0.2 + 0.75 * clamp(Math.abs(((hue + thirds / 3) % 1) * 6 - 3) - 1, 0, 1));
