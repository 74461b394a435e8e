// The replicated state: the entities in view, the local ship's id, and the leaderboard. Times are in seconds.

import { Connection, getSocketUrl } from "../connection.js";
import { INITIAL_MASS } from "../generated.js";
import { Entity } from "./entity.js";
import { isCount, parseMotion, parseStandings, parseStatus } from "./messages.js";

/** @import { Message } from "../connection.js" */
/** @import { Effects } from "./effects.js" */
/** @import { Bounds } from "./entity.js" */
/** @import { EntityStatus, Leader } from "./messages.js" */
/** @typedef {{accel: number, turn: number, fire?: boolean}} Input */

/** Every ship's status in the ships game, whose protocol has none. @type {EntityStatus} */
const DEFAULT_STATUS = { kind: "ship", mass: INITIAL_MASS, score: 0 };

/** @type {Bounds} */
const SHIPS_BOUNDS = { min: 0, max: 1 };
/** Used until the server sends the arena's size. @type {Bounds} */
const INITIAL_ARENA_BOUNDS = { min: -1000, max: 1000 };

/** Bounds `fadingOut` in a hidden tab, which gets no frames to expire it. */
const MAX_FADING_OUT = 256;

/** @type {(mass: number) => number} The mass loss that counts as a hit: more than decay, and less than a shot's. */
const getHitThreshold = (mass) => Math.max(2, mass / 20);

export class Game {
  /** "" until the server assigns one. */
  localId = "";
  /** @type {Map<string, Entity>} */
  entities = new Map();
  /** Removed entities that are still drawn. @type {Entity[]} */
  fadingOut = [];
  /** @type {Leader[]} */
  leaders = [];
  /** @type {Input} */
  input = { accel: 0, turn: 0 };
  /** The room's ship count, while the server sends only the nearest. @type {number | null} */
  #serverPopulation = null;
  #effects;

  /**
   * @param {URL} pageUrl
   * @param {boolean} isArena
   * @param {Effects} effects
   */
  constructor(pageUrl, isArena, effects) {
    this.isArena = isArena;
    this.bounds = isArena ? INITIAL_ARENA_BOUNDS : SHIPS_BOUNDS;
    this.#effects = effects;
    this.connection = new Connection(getSocketUrl(pageUrl, isArena ? "arena/ws" : "ships/ws"), {
      onOpen: () => {
        if (!isIdle(this.input)) this.connection.send(this.input);
      },
      onMessage: (message) => this.#handleMessage(message, performance.now() / 1000),
      onClose: () => this.#clear(),
    });
  }

  get localShip() {
    return this.localId ? this.entities.get(this.localId) : undefined;
  }

  get population() {
    let shipCount = 0;
    for (const entity of this.entities.values()) shipCount += Number(entity.isShip);
    return this.#serverPopulation ?? shipCount;
  }

  /**
   * Sends `input` if it changed, and returns whether it did.
   * @param {Input} input
   */
  setInput(input) {
    const { accel, turn, fire } = this.input;
    if (input.accel === accel && input.turn === turn && !input.fire === !fire) return false;
    this.input = input;
    this.connection.send(input);
    return true;
  }

  /**
   * @param {number} now
   * @param {number} seconds Since the last frame.
   */
  update(now, seconds) {
    for (const entity of this.entities.values()) entity.update(this.bounds, now, seconds);
    for (const entity of this.fadingOut) entity.update(this.bounds, now, seconds);
    this.fadingOut = this.fadingOut.filter((entity) => entity.opacity > 0);
  }

  /**
   * @param {Message} message Ignored if malformed.
   * @param {number} now
   */
  #handleMessage(message, now) {
    const { event, id, count } = message;
    if (event === "standings") this.#updateStandings(message);
    else if (event === "population" && (count === null || isCount(count))) this.#serverPopulation = count;
    else if (typeof id !== "string") return;
    else if (event === "identity") this.localId = id;
    else if (event === "createPlayer") this.#addEntity(id, message, now);
    else {
      const entity = this.entities.get(id);
      if (entity && event === "update") this.#updateMotion(entity, message, now);
      else if (entity && event === "status") this.#updateStatus(entity, message, now);
      else if (entity && event === "destroyPlayer") this.#removeEntity(entity, now);
    }
  }

  /** @param {Message} message */
  #updateStandings(message) {
    const standings = parseStandings(message);
    if (!standings || !this.isArena) return;
    this.bounds = { min: -standings.halfExtent, max: standings.halfExtent };
    this.leaders = standings.leaders;
  }

  /**
   * @param {string} id
   * @param {Message} message
   * @param {number} now
   */
  #addEntity(id, message, now) {
    const motion = parseMotion(message);
    const status = this.isArena ? parseStatus(message) : DEFAULT_STATUS;
    if (motion && status) this.entities.set(id, new Entity(id, motion, status, now));
  }

  /**
   * @param {Entity} entity
   * @param {Message} message
   * @param {number} now
   */
  #updateMotion(entity, message, now) {
    const motion = parseMotion(message);
    // The server moves a ship to (-1, -1) before removing it, for legacy pages that cannot remove ships.
    const isRemovalMarker = !this.isArena && motion?.x === -1 && motion.y === -1;
    if (motion && !isRemovalMarker) entity.setMotion(motion, this.bounds, now);
  }

  /**
   * @param {Entity} entity
   * @param {Message} message
   * @param {number} now
   */
  #updateStatus(entity, message, now) {
    const status = parseStatus(message);
    if (!status || !this.isArena) return;
    const previousMass = entity.status.mass;
    if (entity.isFlying && status.kind === "wreck") {
      this.#effects.add("wreck", entity, now);
    } else if (entity.isFlying && previousMass - status.mass >= getHitThreshold(previousMass)) {
      entity.hitAt = now;
      this.#effects.add("hit", entity, now);
    } else if (entity === this.localShip && entity.isFlying && status.mass > previousMass) {
      this.#effects.add("eat", entity, now);
    }
    entity.setStatus(status, now);
  }

  /**
   * Fades the entity out with no explosion, since it may only have left the view.
   * @param {Entity} entity
   * @param {number} now
   */
  #removeEntity(entity, now) {
    this.entities.delete(entity.id);
    entity.removedAt = now;
    this.fadingOut.push(entity);
    if (this.fadingOut.length > MAX_FADING_OUT) this.fadingOut.shift();
  }

  #clear() {
    this.localId = "";
    this.entities.clear();
    this.leaders = [];
    this.#serverPopulation = null;
    if (this.isArena) this.bounds = INITIAL_ARENA_BOUNDS;
  }
}

/**
 * Whether `input` equals the server's default for a new ship.
 * @param {Input} input
 */
function isIdle({ accel, turn, fire }) {
  return accel === 0 && turn === 0 && !fire;
}
