// The 2D camera. It frames the whole world in ships, and follows the local ship in the arena.

import { SHIP_RADIUS } from "../generated.js";
import { getSmoothingFactor } from "./math.js";

/** @import { Game } from "./game.js" */

/** CSS pixels around the world in the ships game. */
const MARGIN = 14;

/** World units across a square viewport, for a new ship. Other aspect ratios show the same area. */
const VIEW_SPAN = 1.3;
/** CSS pixels per world unit, for a new ship. A small viewport shows less area to keep this scale. */
const MIN_SCALE = 480;
/** The view widens by this power of the ship's relative radius. Below 1, so that growth stays visible. */
const ZOOM_EXPONENT = 0.45;

/** In seconds. */
const FOLLOW_TIME_CONSTANT = 0.12;
const ZOOM_TIME_CONSTANT = 0.8;

export class Camera {
  /** The viewport's centre, in world units. */
  x = 0;
  y = 0;
  /** CSS pixels per world unit. */
  scale = 1;
  /** The viewport's size, in CSS pixels. */
  width = 1;
  height = 1;
  #zoomOut = 1;
  #targetId = "";

  /**
   * @param {Game} game
   * @param {{width: number, height: number}} viewport
   * @param {number} seconds Since the last frame.
   * @param {boolean} reduceMotion Snaps to a respawn position instead of panning there.
   */
  update({ isArena, localShip: ship }, { width, height }, seconds, reduceMotion) {
    this.width = width;
    this.height = height;
    if (!isArena) {
      this.x = this.y = 0.5;
      this.scale = Math.max(Math.min(width, height) - 2 * MARGIN, 1);
      return;
    }
    if (ship) {
      const shouldSnap = ship.id !== this.#targetId || (reduceMotion && !ship.isFlying);
      const factor = shouldSnap ? 1 : getSmoothingFactor(seconds, FOLLOW_TIME_CONSTANT);
      this.#targetId = ship.id;
      this.x += (ship.x - this.x) * factor;
      this.y += (ship.y - this.y) * factor;
      const zoomOut = Math.max(ship.radius / SHIP_RADIUS, 1) ** ZOOM_EXPONENT;
      if (ship.isFlying) this.#zoomOut += (zoomOut - this.#zoomOut) * getSmoothingFactor(seconds, ZOOM_TIME_CONSTANT);
    }
    this.scale = Math.max(Math.sqrt(width * height) / VIEW_SPAN, MIN_SCALE) / this.#zoomOut;
  }

  /** @param {number} x In world units. */
  toScreenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} y In world units. */
  toScreenY(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  /**
   * @param {{x: number, y: number}} point
   * @param {number} margin How far outside the viewport `point` may be, in world units.
   */
  isInView({ x, y }, margin) {
    const overlapsX = Math.abs(x - this.x) - margin < this.width / 2 / this.scale;
    return overlapsX && Math.abs(y - this.y) - margin < this.height / 2 / this.scale;
  }
}
