// A top-down map with -Z up. Dots are written as pixels, which is cheap for any player count.

import { BOUNDARY } from "../generated.js";
import { lightenChannel } from "../hud.js";
import { clamp } from "../math.js";

/** @import { Solid } from "./grid.js" */

/** Pixels per side: about two per CSS pixel, for antialiasing. */
const SIZE = 256;
const REDRAW_SECONDS = 0.05;

/** Discs, as the inset of each row in pixels. */
const DOT = [2, 1, 0, 0, 0, 0, 1, 2];
const SMALL_DOT = [1, 0, 0, 1];
const MAX_LARGE_DOTS = 300;

export class Minimap {
  #context;
  #marker;
  #image = new ImageData(SIZE, SIZE);
  #pixels = new Uint32Array(this.#image.data.buffer);
  #drawnAt = -Infinity;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLElement} marker Shows the local player's position and heading.
   */
  constructor(canvas, marker) {
    canvas.width = canvas.height = SIZE;
    // Keeps this canvas off the GPU, where it would queue behind the ray tracer.
    this.#context = canvas.getContext("2d", { willReadFrequently: true });
    this.#marker = marker;
  }

  /**
   * @param {number} now In seconds.
   * @param {Solid[]} solids Local player first.
   * @param {number} heading
   */
  draw(now, solids, heading) {
    const x = 100 * toMapFraction(solids[0].x) - 50;
    const y = 100 * toMapFraction(solids[0].z) - 50;
    this.#marker.style.transform = `translate(${x}%, ${y}%) rotate(${heading}rad)`;
    if (now - this.#drawnAt < REDRAW_SECONDS) return;
    this.#drawnAt = now;
    this.#pixels.fill(0);
    const dot = solids.length > MAX_LARGE_DOTS ? SMALL_DOT : DOT;
    for (let index = 1; index < solids.length; index++) this.#drawDot(solids[index], dot);
    this.#context?.putImageData(this.#image, 0, 0);
  }

  /**
   * @param {Solid} solid
   * @param {number[]} dot
   */
  #drawDot({ x, z, color, presence }, dot) {
    const pixels = this.#pixels;
    const rgb = lightenChannel(color[0]) | (lightenChannel(color[1]) << 8) | (lightenChannel(color[2]) << 16);
    const rgba = rgb | ((255 * presence) << 24);
    const range = SIZE - dot.length;
    let rowStart = Math.round(toMapFraction(z) * range) * SIZE + Math.round(toMapFraction(x) * range);
    for (const inset of dot) {
      for (let column = inset; column < dot.length - inset; column++) pixels[rowStart + column] = rgba;
      rowStart += SIZE;
    }
  }
}

/** @param {number} coordinate */
function toMapFraction(coordinate) {
  return clamp(0.5 + coordinate / (2 * BOUNDARY), 0, 1);
}
