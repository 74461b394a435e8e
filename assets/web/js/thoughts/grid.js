// Packs players into the ray tracer's uniform grid. A port of client/tracer/src/host/grid.rs.

import {
  DENSITY_GRID_RESOLUTION,
  GRID_HALF_EXTENT,
  GRID_TEXTURE_WIDTH,
  MAX_CELL_ENTRIES,
  MAX_DENSITY_CELL_ENTRIES,
  PHASE_BITS,
  SOLID_HALF_EXTENT,
} from "../generated.js";

/**
 * A player's render state.
 * @typedef {object} Solid
 * @property {string} id
 * @property {number} x
 * @property {number} z
 * @property {number[]} color sRGB, from 0 to 1.
 * @property {number} shape
 * @property {number} phase Of the bounce at time 0, in [0, 1).
 * @property {number} presence A size factor from 0 to 1, for fading in and out.
 */

export class UniformGrid {
  #words = new Uint32Array(0);
  #floats = new Float32Array(0);
  #cellCounts;
  /** Solids per cell of a finer grid, which limits how many overlap. */
  #densities = new Uint8Array(DENSITY_GRID_RESOLUTION ** 2);

  /** @param {number} size Cells per side. */
  constructor(size) {
    this.size = size;
    this.#cellCounts = new Uint8Array(size * size);
  }

  /**
   * @param {Solid[]} solids A full cell drops the later ones.
   * @returns {Uint32Array} Whole rows of RGBA32UI texels, valid until the next call.
   */
  pack(solids) {
    const size = this.size;
    const maxSpan = Math.ceil((SOLID_HALF_EXTENT * size) / GRID_HALF_EXTENT) + 1;
    const capacity = 4 * padTexelCount(size * size + solids.length * maxSpan * maxSpan);
    if (this.#words.length < capacity) {
      this.#words = new Uint32Array(capacity);
      this.#floats = new Float32Array(this.#words.buffer);
    }
    const words = this.#words.fill(0);
    const cellCounts = this.#cellCounts.fill(0);
    const densities = this.#densities.fill(0);
    let texelCount = size * size;

    for (const { x, z, color, shape, phase, presence } of solids) {
      const presenceBits = Math.round(presence * 63);
      const isOnGrid = Math.max(Math.abs(x), Math.abs(z)) < GRID_HALF_EXTENT - SOLID_HALF_EXTENT;
      if (!(presenceBits > 0 && isOnGrid)) continue;
      const densityCell =
        toIndex(z, DENSITY_GRID_RESOLUTION) * DENSITY_GRID_RESOLUTION + toIndex(x, DENSITY_GRID_RESOLUTION);
      const left = toIndex(x - SOLID_HALF_EXTENT, size);
      const right = toIndex(x + SOLID_HALF_EXTENT, size);
      const top = toIndex(z - SOLID_HALF_EXTENT, size) * size;
      const bottom = toIndex(z + SOLID_HALF_EXTENT, size) * size;
      let isFull = densities[densityCell] === MAX_DENSITY_CELL_ENTRIES;
      for (let row = top; row <= bottom; row += size) {
        for (let cell = row + left; cell <= row + right; cell++) isFull ||= cellCounts[cell] === MAX_CELL_ENTRIES;
      }
      if (isFull) continue;

      const rgb = toByte(color[0]) | (toByte(color[1]) << 8) | (toByte(color[2]) << 16);
      for (let row = top; row <= bottom; row += size) {
        for (let cell = row + left; cell <= row + right; cell++) {
          // Prepend to the cell's linked list: move its head to a new texel.
          const next = cellCounts[cell] > 0 ? texelCount++ : 0;
          cellCounts[cell]++;
          for (let word = 0; next && word < 4; word++) words[4 * next + word] = words[4 * cell + word];
          this.#floats[4 * cell] = x;
          this.#floats[4 * cell + 1] = z;
          words[4 * cell + 2] = rgb | (shape << 24) | (presenceBits << 26);
          words[4 * cell + 3] = (phase * (1 << PHASE_BITS)) | (next << PHASE_BITS);
        }
      }
      densities[densityCell]++;
    }
    return words.subarray(0, 4 * padTexelCount(texelCount));
  }
}

/** @type {(count: number) => number} */
const padTexelCount = (count) => Math.max(2 ** Math.ceil(Math.log2(count)), GRID_TEXTURE_WIDTH);

/** @type {(channel: number) => number} */
const toByte = (channel) => Math.round(channel * 255);

/** @type {(coordinate: number, size: number) => number} */
const toIndex = (coordinate, size) =>
  Math.min((((coordinate + GRID_HALF_EXTENT) * size) / (2 * GRID_HALF_EXTENT)) | 0, size - 1);
