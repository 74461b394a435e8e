// The remote players' state, from the server's messages.

import { FADE_DURATION, MIN_TRACK_SPEED, SHAPE_COUNT, TICK_DURATION } from "../generated.js";
import { PlaybackClock, Track } from "../interpolation.js";
import { clamp } from "../math.js";
import { clampToFloor } from "./movement.js";

/** @import { Message } from "../connection.js" */
/** @typedef {import("./grid.js").Solid & {track: Track, hasLeft: boolean}} RemotePlayer */

/** @type {(value: unknown) => boolean} */
const isVector3 = (value) => Array.isArray(value) && value.length === 3 && value.every(Number.isFinite);

/** @type {(value: any) => boolean} */
const isShape = (value) => Number.isInteger(value) && value >= 0 && value < SHAPE_COUNT;

/**
 * Returns `undefined` if a field is malformed.
 * @param {Message} message
 */
export function parsePlayer({ position, color, shape = 0 }) {
  if (!isVector3(position) || !isVector3(color) || !isShape(shape)) return undefined;
  const [x, , z] = position.map(clampToFloor);
  return { x, z, color: color.map((/** @type {number} */ channel) => clamp(channel, 0, 1)), shape };
}

export class RemotePlayers {
  /** @type {Map<string, RemotePlayer>} */
  byId = new Map();
  /** @type {Set<RemotePlayer>} Includes those that are fading out. */
  visible = new Set();
  localId = "";
  /** @type {number | undefined} The room's player count, while the server sends only the nearest. */
  population;
  #clock = new PlaybackClock();
  #clockSampledAt = -Infinity;

  /**
   * @param {Message} message Ignored if malformed.
   * @param {number} now
   */
  handleMessage(message, now) {
    const time = Number.isFinite(message.timestamp) ? message.timestamp / 1000 : now;
    // One clock sample per tick, whatever its message count.
    if (Math.abs(time - this.#clockSampledAt) > TICK_DURATION / 2) {
      this.#clockSampledAt = time;
      this.#clock.addSample(time, now);
    }

    const { type, playerId, position, shape, players } = message;
    const player = this.byId.get(playerId);
    if (type === "position_update" && player && isVector3(position)) {
      player.track.addSample(time, clampToFloor(position[0]), clampToFloor(position[2]), MIN_TRACK_SPEED);
    } else if (type === "shape_update" && player && isShape(shape)) {
      player.shape = shape;
    } else if (type === "player_join") {
      this.#addPlayer(message, time);
    } else if (type === "player_leave") {
      this.#removePlayer(playerId);
    } else if (type === "game_state" && Array.isArray(players)) {
      for (const entry of players) this.#addPlayer(Object(entry), time);
    } else if (type === "population") {
      this.population = Number.isInteger(message.count) ? message.count : undefined;
    } else if (type === "welcome" && typeof playerId === "string") {
      this.localId = playerId;
    }
  }

  clear() {
    this.population = undefined;
    for (const id of this.byId.keys()) this.#removePlayer(id);
  }

  /**
   * @param {number} now
   * @param {number} elapsed Seconds since the last call.
   */
  update(now, elapsed) {
    const playbackTime = this.#clock.getPlaybackTime(now);
    for (const player of this.visible) {
      player.track.writePosition(player, playbackTime);
      player.presence = clamp(player.presence + (player.hasLeft ? -elapsed : elapsed) / FADE_DURATION, 0, 1);
      if (player.hasLeft && player.presence === 0) this.visible.delete(player);
    }
  }

  /**
   * @param {Message} message
   * @param {number} time
   */
  #addPlayer(message, time) {
    const id = message.playerId;
    const state = parsePlayer(message);
    if (typeof id !== "string" || id === this.localId || !state) return;
    this.#removePlayer(id);
    const track = new Track(time, state.x, state.z);
    const player = { id, ...state, phase: Math.random(), presence: 0, track, hasLeft: false };
    this.byId.set(id, player);
    this.visible.add(player);
  }

  /** @param {string} id */
  #removePlayer(id) {
    const player = this.byId.get(id);
    if (!player) return;
    player.hasLeft = true;
    this.byId.delete(id);
    // A hidden tab gets no frames, so `visible` would grow without bound.
    if (document.hidden) this.visible.delete(player);
  }
}
