// Maps pixels to rays and back. A port of client/tracer/src/host/camera.rs.

import { CLOCK_PERIOD, TAN_HALF_FOV, TAN_PITCH_OFFSET } from "../generated.js";

/** @type {(a: number[], b: number[]) => number[]} */
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: number[], scale: number, b: number[]) => number[]} */
const addScaled = (a, scale, b) => a.map((value, index) => value + scale * b[index]);

/** @type {(a: number[]) => number[]} */
const normalize = (a) => a.map((value) => value / Math.hypot(...a));

export class PinholeCamera {
  /**
   * @param {number[]} eye
   * @param {number[]} focus Must not be directly above or below `eye`.
   * @param {number} width In pixels.
   * @param {number} height
   */
  constructor(eye, focus, width, height) {
    const toFocus = normalize(addScaled(focus, -1, eye));
    this.eye = eye;
    this.right = normalize(cross(toFocus, [0, 1, 0]));
    this.forward = normalize(addScaled(toFocus, TAN_PITCH_OFFSET, cross(this.right, toFocus)));
    this.up = cross(this.right, this.forward);
    this.width = width;
    this.height = height;
    this.pixelSize = (2 * TAN_HALF_FOV) / height;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} z
   * @returns {[number, number] | null} Pixels from the top left, or null behind the camera.
   */
  project(x, y, z) {
    const { eye } = this;
    /** @type {(axis: number[]) => number} */
    const dot = (axis) => (x - eye[0]) * axis[0] + (y - eye[1]) * axis[1] + (z - eye[2]) * axis[2];
    const scale = dot(this.forward) * this.pixelSize;
    return scale > 0 ? [this.width / 2 + dot(this.right) / scale, this.height / 2 - dot(this.up) / scale] : null;
  }

  /**
   * Returns the shader's `View` uniform.
   * @param {number} seconds
   * @param {boolean} reduceMotion Disables lightning.
   * @param {number} gridSize Cells per side.
   */
  packUniform(seconds, reduceMotion, gridSize) {
    const { eye, forward, pixelSize, right, up, width, height } = this;
    return Float32Array.of(
      ...eye, seconds % CLOCK_PERIOD,
      ...forward, pixelSize,
      ...right, reduceMotion ? 0 : 1,
      ...up, gridSize,
      width, height, 0, 0,
    );
  }
}
