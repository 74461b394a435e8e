// Validates the fields of server messages. Each parser returns `undefined` for malformed input.

/** @import { Message } from "../connection.js" */

const KINDS = /** @type {const} */ (["ship", "shielded", "wreck", "pellet", "shot", "hole"]);

/** Above any valid position or velocity, and small enough that sums cannot overflow. */
const MAX_COORDINATE = 1000;
const MAX_MASS = 65535;
const MAX_LEADERS = 5;

/** @typedef {{x: number, y: number, vx: number, vy: number}} Motion World units, and world units per tick. */
/** @typedef {{kind: typeof KINDS[number], mass: number, score: number}} EntityStatus */
/** @typedef {{id: string, score: number}} Leader */

/**
 * @param {Message} message
 * @returns {Motion | undefined}
 */
export function parseMotion({ pos, vel }) {
  return isVector2(pos) && isVector2(vel) ? { x: pos[0], y: pos[1], vx: vel[0], vy: vel[1] } : undefined;
}

/**
 * @param {Message} message
 * @returns {EntityStatus | undefined}
 */
export function parseStatus({ kind, mass, score }) {
  const isValid = KINDS.includes(kind) && isCount(mass) && mass <= MAX_MASS && isCount(score);
  return isValid ? { kind, mass, score } : undefined;
}

/**
 * @param {Message} message
 * @returns {{halfExtent: number, leaders: Leader[]} | undefined}
 */
export function parseStandings({ reach, leaders }) {
  if (!isCoordinate(reach) || reach <= 0 || !Array.isArray(leaders)) return undefined;
  const validLeaders = leaders.filter((leader) => typeof leader?.id === "string" && isCount(leader.score));
  return { halfExtent: reach, leaders: validLeaders.slice(0, MAX_LEADERS) };
}

/** @param {unknown} value */
export function isCount(value) {
  return Number.isSafeInteger(value) && Number(value) >= 0;
}

/** @param {unknown} value */
function isVector2(value) {
  return Array.isArray(value) && value.length === 2 && value.every(isCoordinate);
}

/** @param {unknown} value */
function isCoordinate(value) {
  return typeof value === "number" && Math.abs(value) <= MAX_COORDINATE;
}
