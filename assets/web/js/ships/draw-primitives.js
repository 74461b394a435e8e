// The palette, and 2D drawing primitives. Lengths are in CSS pixels.

import { TAU } from "./math.js";

export const LOCAL_COLOR = "#5cd6ff";
export const PREY_COLOR = "#6dea8f";
export const THREAT_COLOR = "#ff5d73";
export const NEUTRAL_COLOR = "#c3b8f5";
export const FIRE_COLOR = "#ffc259";
export const WHITE = "#f2f5ff";

const GLOW_SIZE = 128;

/** By colour, since a gradient per entity per frame is slow. @type {Map<string, OffscreenCanvas>} */
const glowCache = new Map();

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 * @param {string} color As `#rrggbb`. From a fixed set, since the cache is unbounded.
 */
export function drawGlow(context, x, y, radius, color) {
  let image = glowCache.get(color);
  if (!image) {
    image = createGlowImage(color);
    glowCache.set(color, image);
  }
  context.drawImage(image, x - radius, y - radius, 2 * radius, 2 * radius);
}

/**
 * Fills a circle, or strokes it if `lineWidth` is given.
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 * @param {string | CanvasGradient} color
 * @param {number} [lineWidth]
 */
export function drawCircle(context, x, y, radius, color, lineWidth) {
  context.beginPath();
  context.arc(x, y, radius, 0, TAU);
  if (lineWidth) {
    strokePath(context, color, lineWidth);
  } else {
    context.fillStyle = color;
    context.fill();
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string | CanvasGradient} color
 * @param {number} lineWidth
 */
export function strokePath(context, color, lineWidth) {
  context.strokeStyle = color;
  context.lineWidth = lineWidth;
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[][]} vertices
 * @param {number} scale Multiplies each vertex.
 * @param {string} color
 */
export function fillPolygon(context, vertices, scale, color) {
  context.beginPath();
  for (const [x, y] of vertices) context.lineTo(x * scale, y * scale);
  context.fillStyle = color;
  context.fill();
}

/**
 * Selects by a hash of `id`, so that every client shows the same colour.
 * @param {readonly string[]} palette
 * @param {string} id
 */
export function pickColor(palette, id) {
  let hash = 0;
  for (let index = 0; index < id.length; index++) hash = (hash * 31 + id.charCodeAt(index)) >>> 0;
  return palette[hash % palette.length];
}

/** @param {string} color */
function createGlowImage(color) {
  const image = new OffscreenCanvas(GLOW_SIZE, GLOW_SIZE);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (image.getContext("2d"));
  const center = GLOW_SIZE / 2;
  const gradient = context.createRadialGradient(center, center, 0, center, center, center);
  for (const [index, alpha] of ["90", "50", "22", "0a", "00"].entries()) {
    gradient.addColorStop(index / 4, color + alpha);
  }
  context.fillStyle = gradient;
  context.fillRect(0, 0, GLOW_SIZE, GLOW_SIZE);
  return image;
}
