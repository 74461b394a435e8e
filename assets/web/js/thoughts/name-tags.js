// Name tags over the nearest players, from a fixed pool of elements.

import { setText } from "../dom.js";
import { NAME_TAG_HEIGHT } from "../generated.js";
import { clamp } from "../math.js";

/** @import { Solid } from "./grid.js" */
/** @import { PinholeCamera } from "./pinhole-camera.js" */
/** @typedef {{id: string, x: number, y: number, width: number, distance: number, opacity: number}} Candidate */

const MAX_TAGS = 10;
const MAX_NAME_LENGTH = 16;

/** World units from the local player. A tag fades out over the last `FADE_DISTANCE`. */
const MAX_DISTANCE = 26;
const FADE_DISTANCE = 4;

/** A tag's dimensions, in CSS pixels. */
const CHARACTER_WIDTH = 7.3;
const PADDING = 16;
const HEIGHT = 22;

export class NameTags {
  #pool;

  /** @param {HTMLElement} layer */
  constructor(layer) {
    this.#pool = Array.from({ length: MAX_TAGS }, () => {
      const element = layer.appendChild(document.createElement("div"));
      element.hidden = true;
      return { element, id: "" };
    });
  }

  /**
   * @param {Solid[]} solids Local player first.
   * @param {PinholeCamera} camera Sized in CSS pixels.
   */
  draw(solids, camera) {
    const selected = selectNearest(findCandidates(solids, camera));
    // A player keeps its element, so that a move needs no layout.
    for (const tag of this.#pool) {
      if (!selected.some(({ id }) => id === tag.id)) tag.id = "";
    }
    for (const { id, x, y, width, opacity } of selected) {
      const tag = this.#pool.find((tag) => tag.id === id) ?? this.#pool.find((tag) => !tag.id);
      if (!tag) break;
      tag.id = id;
      setText(tag.element, id.length > MAX_NAME_LENGTH ? `${id.slice(0, MAX_NAME_LENGTH - 1)}…` : id);
      tag.element.style.transform = `translate(${snapToPixel(x - width / 2)}px, ${snapToPixel(y - HEIGHT)}px)`;
      tag.element.style.opacity = String(opacity);
    }
    for (const { element, id } of this.#pool) element.hidden = !id;
  }
}

/**
 * @param {Solid[]} solids
 * @param {PinholeCamera} camera
 */
function findCandidates(solids, camera) {
  /** @type {Candidate[]} */
  const candidates = [];
  const localPlayer = solids[0];
  for (let index = 1; index < solids.length; index++) {
    const { id, x, z, presence } = solids[index];
    const distance = Math.sqrt((x - localPlayer.x) ** 2 + (z - localPlayer.z) ** 2);
    const opacity = Math.min((MAX_DISTANCE - distance) / FADE_DISTANCE, 1) * presence;
    const point = opacity > 0 && camera.project(x, NAME_TAG_HEIGHT, z);
    if (!point || point[0] < 0 || point[0] > camera.width || point[1] < HEIGHT || point[1] > camera.height) continue;
    const width = Math.min(id.length, MAX_NAME_LENGTH) * CHARACTER_WIDTH + PADDING;
    const centerX = clamp(point[0], width / 2, camera.width - width / 2);
    candidates.push({ id, x: centerX, y: point[1], width, distance, opacity });
  }
  return candidates;
}

/**
 * Returns the nearest candidates that do not overlap.
 * @param {Candidate[]} candidates
 */
function selectNearest(candidates) {
  /** @type {Candidate[]} */
  const selected = [];
  for (const next of candidates.sort((a, b) => a.distance - b.distance)) {
    const overlaps = selected.some(
      ({ x, y, width }) => Math.abs(x - next.x) < (width + next.width) / 2 && Math.abs(y - next.y) < HEIGHT,
    );
    if (!overlaps) selected.push(next);
    if (selected.length === MAX_TAGS) break;
  }
  return selected;
}

/**
 * Text at a fractional device pixel would blur.
 * @param {number} cssPixels
 */
function snapToPixel(cssPixels) {
  return Math.round(cssPixels * devicePixelRatio) / devicePixelRatio;
}
