// Short particle effects for a ship that is hit, is destroyed or eats.

import { FIRE_COLOR, LOCAL_COLOR, drawCircle, drawGlow, strokePath } from "./draw-primitives.js";
import { TAU } from "./math.js";

/** @import { Camera } from "./camera.js" */
/** @import { Entity } from "./entity.js" */

/** `duration` is in seconds, and `range` in world units beyond the ship's radius. */
const STYLES = {
  hit: { duration: 0.4, range: 0.04, sparkCount: 9, color: FIRE_COLOR },
  wreck: { duration: 1, range: 0.13, sparkCount: 26, color: "#ff9460" },
  eat: { duration: 0.3, range: 0.015, sparkCount: 0, color: LOCAL_COLOR },
};

/** Bounds the list in a hidden tab, which gets no frames to expire it. */
const MAX_EFFECTS = 64;

/** @typedef {keyof typeof STYLES} EffectKind */

export class Effects {
  /** @type {{kind: EffectKind, position: {x: number, y: number}, radius: number, startedAt: number}[]} */
  #active = [];

  /**
   * @param {EffectKind} kind
   * @param {Entity} ship
   * @param {number} now In seconds.
   */
  add(kind, ship, now) {
    // A wreck's effect is stationary. The other kinds follow the ship.
    const position = kind === "wreck" ? { x: ship.x, y: ship.y } : ship;
    this.#active.push({ kind, position, radius: ship.radius, startedAt: now });
    if (this.#active.length > MAX_EFFECTS) this.#active.shift();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Camera} camera
   * @param {number} now In seconds.
   * @param {boolean} reduceMotion Draws only a fading ring of fixed size.
   */
  draw(context, camera, now, reduceMotion) {
    this.#active = this.#active.filter(({ kind, startedAt }) => now - startedAt < STYLES[kind].duration);
    for (const { kind, position, radius, startedAt } of this.#active) {
      const { duration, range, sparkCount, color } = STYLES[kind];
      const remaining = 1 - (now - startedAt) / duration;
      const [x, y] = [camera.toScreenX(position.x), camera.toScreenY(position.y)];
      const spread = (radius + range * (reduceMotion ? 0.3 : 1 - remaining ** 3)) * camera.scale;
      context.globalAlpha = remaining ** 2;
      drawCircle(context, x, y, 0.9 * spread, color, 1.5);
      if (reduceMotion || sparkCount === 0) continue;
      context.globalAlpha = remaining;
      drawGlow(context, x, y, 1.5 * spread, color);
      context.beginPath();
      for (let spark = 0; spark < sparkCount; spark++) {
        const angle = startedAt + (TAU * (spark + 0.4 * Math.sin(spark * 4))) / sparkCount;
        const outer = spread * (0.85 + 0.4 * Math.sin(spark * 2.4 + startedAt));
        const inner = outer * (1 - 0.35 * remaining);
        context.moveTo(x + inner * Math.cos(angle), y + inner * Math.sin(angle));
        context.lineTo(x + outer * Math.cos(angle), y + outer * Math.sin(angle));
      }
      strokePath(context, "#ffe3b0", 2);
    }
    context.globalAlpha = 1;
  }
}
