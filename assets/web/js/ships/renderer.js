// Draws a frame on the 2D canvas: culling and draw order.

import { Viewport } from "../dom.js";
import { GRAVITY_RANGE } from "../generated.js";
import { THREAT_COLOR } from "./draw-primitives.js";
import { INDICATOR_RANGE, drawNameTag, drawShip, drawThreatIndicator, getShipColor } from "./draw-ships.js";
import { drawBounds, drawHole, drawPellet, drawShot, drawStars } from "./draw-world.js";

/** @import { Camera } from "./camera.js" */
/** @import { Effects } from "./effects.js" */
/** @import { Entity } from "./entity.js" */
/** @import { Game } from "./game.js" */

/** With more ships in view, only the local ship has a name tag. */
const MAX_NAME_TAGS = 40;

/** The extent of an entity's glow, flame or trail, as a multiple of its radius. */
const CULLING_RADIUS_FACTOR = 4;

export class Renderer {
  #context;
  #font = `11px ${getComputedStyle(document.body).fontFamily}`;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    this.viewport = new Viewport(canvas);
  }

  /**
   * @param {Game} game
   * @param {Camera} camera
   * @param {Effects} effects
   * @param {number} now In seconds.
   * @param {boolean} reduceMotion Disables all decorative animation.
   */
  draw(game, camera, effects, now, reduceMotion) {
    const context = this.#beginFrame();
    const { scale } = camera;
    const { localShip } = game;
    const time = reduceMotion ? 0 : now;
    /**
     * @param {Entity[]} entities
     * @param {(entity: Entity) => void} drawEntity Called with the context's origin at the entity.
     */
    const drawEach = (entities, drawEntity) => {
      for (const entity of entities) {
        context.save();
        context.translate(camera.toScreenX(entity.x), camera.toScreenY(entity.y));
        context.globalAlpha = entity.opacity;
        drawEntity(entity);
        context.restore();
      }
    };

    const entities = [...game.fadingOut, ...game.entities.values()];
    const visible = entities.filter((entity) => camera.isInView(entity, getCullingRadius(entity)));
    /** @param {string} kind */
    const filterByKind = (kind) => visible.filter(({ status }) => status.kind === kind);
    // Heavier ships are drawn on top, and the local ship on top of those of equal mass.
    const ships = visible.filter((entity) => entity.isFlying);
    ships.sort((a, b) => a.status.mass - b.status.mass || Number(a === localShip) - Number(b === localShip));
    const taggedShips = ships.length > MAX_NAME_TAGS ? ships.filter((ship) => ship === localShip) : ships;

    drawStars(context, camera, reduceMotion);
    drawEach(filterByKind("hole"), (hole) => drawHole(context, hole, scale, time));
    drawBounds(context, camera, game.bounds);
    drawEach(filterByKind("pellet"), (pellet) => drawPellet(context, pellet, scale));
    drawEach(filterByKind("shot"), (shot) => drawShot(context, shot, scale));
    drawEach(taggedShips, (ship) => drawNameTag(context, ship, game, scale));
    drawEach(ships, (ship) => drawShip(context, ship, game, scale, time));
    effects.draw(context, camera, now, reduceMotion);
    if (game.isArena && localShip?.isFlying) {
      const threats = entities.filter((entity) => entity.isFlying && getShipColor(entity, game) === THREAT_COLOR);
      const offscreen = threats.filter((ship) => !camera.isInView(ship, 0) && camera.isInView(ship, INDICATOR_RANGE));
      drawEach(offscreen, (ship) => drawThreatIndicator(context, ship, camera));
    }
  }

  /** Sizes the canvas in device pixels, and returns its context, scaled to CSS pixels. */
  #beginFrame() {
    const { viewport } = this;
    const context = this.#context;
    viewport.resizeBuffer(devicePixelRatio);
    context.setTransform(context.canvas.width / viewport.width, 0, 0, context.canvas.height / viewport.height, 0, 0);
    context.font = this.#font;
    context.textAlign = "center";
    context.lineCap = context.lineJoin = "round";
    return context;
  }
}

/**
 * In world units.
 * @param {Entity} entity
 */
function getCullingRadius({ status, radius }) {
  return status.kind === "hole" ? GRAVITY_RANGE : CULLING_RADIUS_FACTOR * radius;
}
