// A ship, pellet, shot or black hole, with dead reckoning between updates. Times are in seconds.

import { HOLE_RADIUS, INITIAL_MASS, PARTICLE_RADIUS, SHIP_RADIUS, TICK_DURATION } from "../generated.js";
import { getSmoothingFactor, wrapAngle } from "./math.js";

/** @import { EntityStatus, Motion } from "./messages.js" */
/** @typedef {{min: number, max: number}} Bounds The walls' coordinates, the same on both axes. */

/** How long extrapolation continues without an update. Distant entities are updated once a second. */
const MAX_EXTRAPOLATION = 1.5;

/** For smoothing the position error, the heading and the radius. */
const ERROR_TIME_CONSTANT = 0.1;
const HEADING_TIME_CONSTANT = 0.05;
const RADIUS_TIME_CONSTANT = 0.15;

/** In world units. A larger position error is not smoothed. */
const SNAP_DISTANCE = 0.25;

/** To fade in or out. Shots are short-lived, so they fade faster. */
const FADE_DURATION = 0.3;
const SHOT_FADE_DURATION = 0.05;

export class Entity {
  /** The rendered state. `heading` is in radians, clockwise from +X. */
  x = 0;
  y = 0;
  heading = 0;
  radius = 0;
  opacity = 0;
  removedAt = Infinity;
  hitAt = -Infinity;
  #spawnedAt;
  #receivedAt;
  /** The rendered position minus the received one, as of the last update. */
  #errorX = 0;
  #errorY = 0;

  /**
   * @param {string} id
   * @param {Motion} motion
   * @param {EntityStatus} status
   * @param {number} now
   */
  constructor(id, motion, status, now) {
    this.id = id;
    this.motion = motion;
    this.status = status;
    this.#spawnedAt = this.#receivedAt = now;
    this.x = motion.x;
    this.y = motion.y;
    this.heading = Math.atan2(motion.vy, motion.vx);
    this.radius = getRadius(status);
  }

  get isFlying() {
    return this.status.kind === "ship" || this.status.kind === "shielded";
  }

  get isShip() {
    return this.isFlying || this.status.kind === "wreck";
  }

  /** In world units per tick. */
  get speed() {
    return Math.hypot(this.motion.vx, this.motion.vy);
  }

  /**
   * Applies a server update. The rendered position stays continuous, up to an error of `SNAP_DISTANCE`.
   * @param {Motion} motion
   * @param {Bounds} bounds
   * @param {number} now
   */
  setMotion(motion, bounds, now) {
    this.#extrapolate(bounds, now);
    const [errorX, errorY] = [this.x - motion.x, this.y - motion.y];
    const shouldSnap = Math.hypot(errorX, errorY) > SNAP_DISTANCE || this.status.kind === "wreck";
    this.#errorX = shouldSnap ? 0 : errorX;
    this.#errorY = shouldSnap ? 0 : errorY;
    this.motion = motion;
    this.#receivedAt = now;
  }

  /**
   * @param {EntityStatus} status
   * @param {number} now
   */
  setStatus(status, now) {
    const hasRespawned = this.status.kind === "wreck" && status.kind !== "wreck";
    if (hasRespawned) {
      this.#spawnedAt = this.#receivedAt = now;
      this.radius = getRadius(status);
    }
    this.status = status;
  }

  /**
   * @param {Bounds} bounds
   * @param {number} now
   * @param {number} seconds Since the last frame.
   */
  update(bounds, now, seconds) {
    const targetHeading = this.#extrapolate(bounds, now);
    this.heading += wrapAngle(targetHeading - this.heading) * getSmoothingFactor(seconds, HEADING_TIME_CONSTANT);
    this.radius += (getRadius(this.status) - this.radius) * getSmoothingFactor(seconds, RADIUS_TIME_CONSTANT);
    const fadeDuration = this.status.kind === "shot" ? SHOT_FADE_DURATION : FADE_DURATION;
    const fadeIn = (now - this.#spawnedAt) / fadeDuration;
    const fadeOut = 1 - (now - this.removedAt) / fadeDuration;
    this.opacity = Math.max(Math.min(fadeIn, fadeOut, 1), 0);
  }

  /**
   * Sets `x` and `y`, and returns the direction of the velocity there, in radians.
   * @param {Bounds} bounds
   * @param {number} now
   */
  #extrapolate(bounds, now) {
    const age = now - this.#receivedAt;
    const ticks = this.status.kind === "wreck" ? 0 : Math.min(age, MAX_EXTRAPOLATION) / TICK_DURATION;
    let { x, y, vx, vy } = this.motion;
    x += vx * ticks;
    y += vy * ticks;
    if (this.isFlying) {
      const radius = getRadius(this.status);
      [x, vx] = reflectAtWalls(x, vx, bounds.min + radius, bounds.max - radius);
      [y, vy] = reflectAtWalls(y, vy, bounds.min + radius, bounds.max - radius);
    }
    const errorWeight = 1 - getSmoothingFactor(age, ERROR_TIME_CONSTANT);
    this.x = x + this.#errorX * errorWeight;
    this.y = y + this.#errorY * errorWeight;
    return Math.atan2(vy, vx);
  }
}

/** @param {EntityStatus} status */
function getRadius({ kind, mass }) {
  if (kind === "hole") return HOLE_RADIUS;
  if (kind === "pellet" || kind === "shot") return PARTICLE_RADIUS;
  return SHIP_RADIUS * Math.sqrt(mass / INITIAL_MASS);
}

/**
 * Applies any number of reflections between two walls, on one axis.
 * @param {number} position
 * @param {number} velocity
 * @param {number} min
 * @param {number} max
 * @returns {[position: number, velocity: number]}
 */
function reflectAtWalls(position, velocity, min, max) {
  const width = max - min;
  if (width <= 0) return [(min + max) / 2, velocity];
  const reflectionCount = Math.floor((position - min) / width);
  const remainder = position - min - reflectionCount * width;
  return reflectionCount % 2 === 0 ? [min + remainder, velocity] : [max - remainder, -velocity];
}
