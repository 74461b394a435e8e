// Draws the background, the walls and the non-player entities: black holes, pellets and shots.
// For an entity, the context's origin is at its position, and `scale` is in CSS pixels per world unit.

import { GRAVITY_RANGE } from "../generated.js";
import { clamp } from "../math.js";
import { FIRE_COLOR, WHITE, drawCircle, drawGlow, pickColor, strokePath } from "./draw-primitives.js";
import { TAU, modulo } from "./math.js";

/** @import { Camera } from "./camera.js" */
/** @import { Bounds, Entity } from "./entity.js" */

const BACKGROUND_COLOR = "#0a0e20";
const PELLET_COLORS = ["#ffe28a", "#8af0e0", "#f7a8f0"];

/** The star field's period, in CSS pixels. */
const STAR_TILE_SIZE = 900;
/** CSS pixels that the nearest stars scroll per world unit of camera movement. */
const STAR_PARALLAX = 260;
const STARS = Array.from({ length: 170 }, () => ({
  x: Math.random() * STAR_TILE_SIZE,
  y: Math.random() * STAR_TILE_SIZE,
  proximity: 0.15 + 0.85 * Math.random() ** 2,
}));

/** In world units. */
const GRID_SPACING = 0.2;

/** A shot's trail is the distance that it travels in this many ticks. */
const TRAIL_TICKS = 1.3;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {boolean} reduceMotion Disables parallax.
 */
export function drawStars(context, { x, y, width, height }, reduceMotion) {
  context.fillStyle = BACKGROUND_COLOR;
  context.fillRect(0, 0, width, height);
  context.fillStyle = "#c4d2ff";
  for (const star of STARS) {
    const parallax = reduceMotion ? 0 : STAR_PARALLAX * star.proximity;
    const size = 0.9 + 1.2 * star.proximity;
    context.globalAlpha = 0.25 + 0.5 * star.proximity;
    for (let left = modulo(star.x - x * parallax, STAR_TILE_SIZE); left < width; left += STAR_TILE_SIZE) {
      for (let top = modulo(star.y - y * parallax, STAR_TILE_SIZE); top < height; top += STAR_TILE_SIZE) {
        context.fillRect(left, top, size, size);
      }
    }
  }
  context.globalAlpha = 1;
}

/**
 * Draws the walls and the grid between them, and darkens the outside.
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Bounds} bounds
 */
export function drawBounds(context, camera, { min, max }) {
  const { width, height } = camera;
  // Distant walls are clamped to just outside the viewport.
  const [left, right] = [min, max].map((x) => clamp(camera.toScreenX(x), -20, width + 20));
  const [top, bottom] = [min, max].map((y) => clamp(camera.toScreenY(y), -20, height + 20));

  const spacing = Math.max(GRID_SPACING * camera.scale, 8);
  context.fillStyle = "#7f9cff12";
  for (let x = left + modulo(camera.toScreenX(0) - left, spacing); x < right; x += spacing) {
    context.fillRect(x, top, 1, bottom - top);
  }
  for (let y = top + modulo(camera.toScreenY(0) - top, spacing); y < bottom; y += spacing) {
    context.fillRect(left, y, right - left, 1);
  }

  context.fillStyle = "#020308b0";
  context.beginPath();
  context.rect(0, 0, width, height);
  context.rect(left, top, right - left, bottom - top);
  context.fill("evenodd");

  context.beginPath();
  context.rect(left, top, right - left, bottom - top);
  strokePath(context, "#5c82ff14", 18);
  strokePath(context, "#5c82ff30", 7);
  strokePath(context, "#8fabff", 2);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Entity} hole
 * @param {number} scale
 * @param {number} time In seconds.
 */
export function drawHole(context, hole, scale, time) {
  const [radius, range] = [hole.radius * scale, GRAVITY_RANGE * scale];
  const gradient = context.createRadialGradient(0, 0, radius, 0, 0, range);
  gradient.addColorStop(0, "#ffb866e0");
  gradient.addColorStop(0.05, "#f2643f88");
  gradient.addColorStop(0.18, "#9a35a648");
  gradient.addColorStop(0.5, "#5a2fb820");
  gradient.addColorStop(1, "#5a2fb80a");
  drawCircle(context, 0, 0, range, gradient);
  context.setLineDash([2, 9]);
  drawCircle(context, 0, 0, range, "#b48cff80", 1.2);
  context.setLineDash([]);

  // Streaks spiral inwards, with increasing angular speed.
  const streakCount = 26;
  for (let index = 0; index < streakCount; index++) {
    const progress = modulo(index / streakCount + time / 7, 1);
    const angle = index * 2.4 + TAU * progress ** 3;
    context.globalAlpha = hole.opacity * 0.6 * progress ** 2;
    context.beginPath();
    context.arc(0, 0, radius + (range - radius) * (1 - progress) ** 1.6, angle, angle + 0.1 + progress ** 2);
    strokePath(context, "#ffcf9e", 1.3);
  }
  context.globalAlpha = hole.opacity;
  drawCircle(context, 0, 0, radius, "#000");
  drawCircle(context, 0, 0, radius, "#ffe9c9", 1.8);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Entity} pellet
 * @param {number} scale
 */
export function drawPellet(context, pellet, scale) {
  const [radius, color] = [pellet.radius * scale * pellet.opacity, pickColor(PELLET_COLORS, pellet.id)];
  drawGlow(context, 0, 0, 3.5 * radius, color);
  drawCircle(context, 0, 0, 0.8 * radius, color);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Entity} shot
 * @param {number} scale
 */
export function drawShot(context, shot, scale) {
  const radius = shot.radius * scale;
  context.rotate(shot.heading);
  drawGlow(context, 0, 0, 4.5 * radius, FIRE_COLOR);
  context.beginPath();
  context.arc(0, 0, 0.8 * radius, -TAU / 4, TAU / 4);
  context.lineTo(-TRAIL_TICKS * shot.speed * scale, 0);
  context.fillStyle = "#ff9440";
  context.fill();
  drawCircle(context, 0, 0, 0.6 * radius, WHITE);
}
