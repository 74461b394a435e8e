// A camera that orbits the local player.

import { ORBIT_BASE_HEIGHT, ORBIT_DISTANCE, ORBIT_FOCUS_HEIGHT, ORBIT_SLOPE } from "../generated.js";
import { clamp } from "../math.js";
import { PinholeCamera } from "./pinhole-camera.js";

/** @typedef {{x: number, z: number}} Position */

const [MIN_DISTANCE, INITIAL_DISTANCE, MAX_DISTANCE] = ORBIT_DISTANCE;
const [MIN_SLOPE, INITIAL_SLOPE, MAX_SLOPE] = ORBIT_SLOPE;

export class OrbitCamera {
  /** Radians clockwise from -Z. */
  heading;
  #distance;
  #slope = INITIAL_SLOPE;

  /**
   * @param {Position} start The camera initially faces the origin from here.
   * @param {number} aspect Width / height. Below 1, the camera starts further back.
   */
  constructor(start, aspect) {
    this.heading = Math.atan2(-start.x, start.z);
    this.#distance = clamp(INITIAL_DISTANCE / (aspect < 1 ? aspect : 1), MIN_DISTANCE, MAX_DISTANCE);
  }

  /** @param {number} angle Radians clockwise. */
  turn(angle) {
    this.heading = (this.heading + angle) % (2 * Math.PI);
  }

  /** @param {number} amount Each unit divides the distance by e. */
  zoom(amount) {
    this.#distance = clamp(this.#distance * Math.exp(-amount), MIN_DISTANCE, MAX_DISTANCE);
  }

  /** @param {number} slope Positive looks further down. */
  tilt(slope) {
    this.#slope = clamp(this.#slope + slope, MIN_SLOPE, MAX_SLOPE);
  }

  /**
   * @param {Position} target
   * @param {{width: number, height: number}} size In pixels.
   */
  toPinholeCamera({ x, z }, { width, height }) {
    const eyeX = x - Math.sin(this.heading) * this.#distance;
    const eyeZ = z + Math.cos(this.heading) * this.#distance;
    const eyeY = ORBIT_BASE_HEIGHT + this.#slope * this.#distance;
    return new PinholeCamera([eyeX, eyeY, eyeZ], [x, ORBIT_FOCUS_HEIGHT, z], width, height);
  }
}
