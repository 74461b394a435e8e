// Draws ships, name tags and threat indicators. The context's origin is at the ship.

import { EATING_RATIO } from "../generated.js";
import { clamp } from "../math.js";
import {
  FIRE_COLOR,
  LOCAL_COLOR,
  NEUTRAL_COLOR,
  PREY_COLOR,
  THREAT_COLOR,
  WHITE,
  drawCircle,
  drawGlow,
  fillPolygon,
  pickColor,
} from "./draw-primitives.js";
import { TAU } from "./math.js";

/** @import { Camera } from "./camera.js" */
/** @import { Entity } from "./entity.js" */
/** @import { Game } from "./game.js" */

/** For remote ships in the ships game, where colour has no meaning. */
const SHIP_PALETTE = [PREY_COLOR, THREAT_COLOR, NEUTRAL_COLOR, FIRE_COLOR, "#f78ae0", "#ff9460", "#dcf07a"];

/** Vertices in units of the ship's radius, with the nose at +X. */
const HULL = [[1, 0], [-0.7, 0.68], [-0.38, 0], [-0.7, -0.68]];
const SHADOW = [[1, 0], [-0.7, 0.68], [-0.38, 0]];
const COCKPIT = [[0.52, 0], [0.02, 0.15], [-0.12, 0], [0.02, -0.15]];

/** How long a ship is white after a hit. */
const HIT_FLASH_SECONDS = 0.12;

const MAX_NAME_LENGTH = 20;

/** CSS pixels from the viewport's edge to a threat indicator. */
const INDICATOR_INSET = 14;
/** A threat has an indicator within this many world units of the viewport. */
export const INDICATOR_RANGE = 0.3;

/**
 * In the arena, the colour shows whether `ship` can eat the local ship or be eaten by it.
 * @param {Entity} ship
 * @param {Game} game
 */
export function getShipColor(ship, { localShip, isArena }) {
  if (ship === localShip) return LOCAL_COLOR;
  if (!isArena) return pickColor(SHIP_PALETTE, ship.id);
  if (!localShip) return NEUTRAL_COLOR;
  if (ship.status.mass >= EATING_RATIO * localShip.status.mass) return THREAT_COLOR;
  const isPrey = ship.status.kind === "ship" && localShip.status.mass >= EATING_RATIO * ship.status.mass;
  return isPrey ? PREY_COLOR : NEUTRAL_COLOR;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Entity} ship
 * @param {Game} game
 * @param {number} scale CSS pixels per world unit.
 * @param {number} time In seconds. 0 disables animation.
 */
export function drawShip(context, ship, game, scale, time) {
  const radius = ship.radius * scale;
  const color = getShipColor(ship, game);
  const isLocal = ship === game.localShip;
  drawGlow(context, 0, 0, 2.4 * radius, color);

  // The ring is the collision radius. Its pattern carries the same information as its colour.
  if (game.isArena && color === THREAT_COLOR) drawSpikes(context, radius, time / 2);
  if (game.isArena && color === PREY_COLOR) context.setLineDash([3, 5]);
  if (game.isArena || isLocal) drawCircle(context, 0, 0, radius, isLocal ? WHITE : `${color}a0`, isLocal ? 1.8 : 1.2);
  context.setLineDash([]);
  if (ship.status.kind === "shielded") {
    const shieldRadius = radius * (1.7 + 0.07 * Math.sin(6 * time));
    drawCircle(context, 0, 0, shieldRadius, "#a8e4ff28");
    drawCircle(context, 0, 0, shieldRadius, "#c9efffc0", 1.5);
  }

  context.rotate(ship.heading);
  const thrust = Math.min(ship.speed * 90, 1.8) + (isLocal ? 0.5 * game.input.accel : 0);
  const flameLength = Math.max(0.5 + thrust, 0.3) * (1 + 0.1 * Math.sin(40 * time + ship.heading));
  fillPolygon(context, [[-0.3, 0], [-0.55, 0.26], [-0.55 - flameLength, 0], [-0.55, -0.26]], radius, "#ff9440b0");
  fillPolygon(context, [[-0.3, 0], [-0.5, 0.13], [-0.5 - flameLength / 2, 0], [-0.5, -0.13]], radius, "#fff1c9");
  fillPolygon(context, HULL, radius, time > 0 && time - ship.hitAt < HIT_FLASH_SECONDS ? WHITE : color);
  fillPolygon(context, SHADOW, radius, "#0a0e2048");
  fillPolygon(context, COCKPIT, radius, "#0a0e20d0");
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Entity} ship
 * @param {Game} game
 * @param {number} scale CSS pixels per world unit.
 */
export function drawNameTag(context, ship, game, scale) {
  const isLocal = ship === game.localShip;
  context.globalAlpha *= isLocal ? 1 : 0.8;
  context.fillStyle = isLocal ? WHITE : getShipColor(ship, game);
  const offsetY = ship.radius * scale * (ship.status.kind === "shielded" ? 1.7 : 1.2) + 13;
  context.fillText(isLocal ? "you" : ship.id.slice(0, MAX_NAME_LENGTH), 0, offsetY);
}

/**
 * Draws an arrow at the viewport's edge that points to an off-screen `ship`.
 * @param {CanvasRenderingContext2D} context
 * @param {Entity} ship
 * @param {Camera} camera
 */
export function drawThreatIndicator(context, ship, { x, y, scale, width, height }) {
  const [offsetX, offsetY] = [(ship.x - x) * scale, (ship.y - y) * scale];
  const edgeFraction = Math.min(
    (width / 2 - INDICATOR_INSET) / Math.abs(offsetX),
    (height / 2 - INDICATOR_INSET) / Math.abs(offsetY),
  );
  context.translate(offsetX * (edgeFraction - 1), offsetY * (edgeFraction - 1));
  context.rotate(Math.atan2(offsetY, offsetX));
  context.globalAlpha *= clamp(edgeFraction, 0, 1) ** 2;
  fillPolygon(context, [[1, 0], [-0.6, 1], [-0.1, 0], [-0.6, -1]], 8, THREAT_COLOR);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} radius In CSS pixels.
 * @param {number} rotation In radians.
 */
function drawSpikes(context, radius, rotation) {
  const vertexCount = 32;
  const vertices = Array.from({ length: vertexCount }, (_, index) => {
    const angle = rotation + (TAU * index) / vertexCount;
    const length = index % 2 ? 1 : 1.22;
    return [length * Math.cos(angle), length * Math.sin(angle)];
  });
  fillPolygon(context, vertices, radius, `${THREAT_COLOR}48`);
}
