// Moves the local player and reports its position to the server.

import { Connection, getSocketUrl } from "../connection.js";
import { SHAPE_COUNT } from "../generated.js";
import { getRandomPosition, hueToColor, movePlayer } from "./movement.js";
import { OfflineServer } from "./offline-server.js";
import { RemotePlayers, parsePlayer } from "./remote-players.js";

/** @import { Listener, Message } from "../connection.js" */
/** @import { Solid } from "./grid.js" */

const MIN_REPORT_INTERVAL_MS = 50;
/** In world units. A shorter move is reported only once the player stops. */
const MIN_REPORT_DISTANCE = 0.1;
/** Limits the move after a pause, such as a hidden tab. */
const MAX_FRAME_SECONDS = 1;

export class Game {
  /** @type {Solid} */
  localPlayer = {
    id: "",
    ...getRandomPosition(),
    color: hueToColor(Math.random()),
    shape: 0,
    phase: Math.random(),
    presence: 1,
  };
  /** The players to draw, local player first. */
  solids = [this.localPlayer];
  #remotePlayers = new RemotePlayers();
  #server;
  #updatedAt = Infinity;
  /** Movement and shape changes pause while this is false. */
  #hasJoined = false;
  #isMoving = false;
  #reported = { x: this.localPlayer.x, z: this.localPlayer.z };
  #isThrottled = false;

  /** @param {URL} pageUrl */
  constructor(pageUrl) {
    /** @type {Listener} */
    const listener = {
      onMessage: (message) => {
        if (message.type === "welcome") this.#join(message);
        this.#remotePlayers.handleMessage(message, performance.now() / 1000);
      },
      onClose: () => {
        this.#hasJoined = false;
        this.#remotePlayers.clear();
      },
    };
    this.#server = pageUrl.searchParams.has("offline")
      ? new OfflineServer(listener)
      : new Connection(getSocketUrl(pageUrl, "v1/games/thoughts-ws"), listener);
  }

  get notice() {
    return this.#server.notice;
  }

  get room() {
    return this.#server.room;
  }

  get population() {
    return this.#remotePlayers.population ?? this.#remotePlayers.byId.size + 1;
  }

  /**
   * @param {number} now `performance.now()`, in seconds.
   * @param {number} x The input direction, in world space.
   * @param {number} z
   */
  update(now, x, z) {
    const player = this.localPlayer;
    const elapsed = Math.max(now - this.#updatedAt, 0);
    this.#updatedAt = now;
    const { x: fromX, z: fromZ } = player;
    if (this.#hasJoined) movePlayer(player, x, z, Math.min(elapsed, MAX_FRAME_SECONDS));
    this.#isMoving = player.x !== fromX || player.z !== fromZ;
    this.#reportPosition();

    this.#remotePlayers.update(now, elapsed);
    player.id = this.#remotePlayers.localId;
    this.solids = [player, ...this.#remotePlayers.visible];
  }

  /** Returns whether the shape changed. */
  cycleShape() {
    if (!this.#hasJoined) return false;
    this.localPlayer.shape = (this.localPlayer.shape + 1) % SHAPE_COUNT;
    this.#server.send({ type: "shape_update", shape: this.localPlayer.shape });
    return true;
  }

  /** @param {Message} welcome */
  #join({ playerId, resumed }) {
    // Unless the page has reloaded, its own state is newer: it includes input that a dead link dropped.
    if (playerId !== this.#remotePlayers.localId) Object.assign(this.localPlayer, parsePlayer(Object(resumed)));
    this.#hasJoined = true;
    const { color, shape } = this.localPlayer;
    this.#sendPosition("player_join", { color, shape });
  }

  #reportPosition() {
    const distance = Math.hypot(this.localPlayer.x - this.#reported.x, this.localPlayer.z - this.#reported.z);
    if (this.#isThrottled || distance <= (this.#isMoving ? MIN_REPORT_DISTANCE : 0)) return;
    this.#sendPosition("position_update");
    this.#isThrottled = true;
    // Unlike an animation frame, a timer also fires in a hidden tab.
    setTimeout(() => {
      this.#isThrottled = false;
      this.#isMoving &&= !document.hidden;
      this.#reportPosition();
    }, MIN_REPORT_INTERVAL_MS);
  }

  /** @param {string} type */
  #sendPosition(type, fields = {}) {
    const { x, z } = this.localPlayer;
    this.#reported = { x, z };
    this.#server.send({ type, position: [x, 0, z], ...fields });
  }
}
