// Replaces `Connection` under `?offline`: simulated bots that use the server's protocol.

import { SHAPE_COUNT } from "../generated.js";
import { getRandomPosition, hueToColor, movePlayer } from "./movement.js";

/** @import { Listener } from "../connection.js" */

const BOT_COUNT = 24;
const UPDATE_SECONDS = 0.05;

const getRandomShape = () => Math.floor(Math.random() * SHAPE_COUNT);

export class OfflineServer {
  notice = "";
  room = "offline";

  /** @param {Listener} listener */
  constructor({ onMessage }) {
    const bots = Array.from({ length: BOT_COUNT }, (_, index) => ({
      playerId: `bot${index}`,
      ...getRandomPosition(),
      target: getRandomPosition(),
    }));

    queueMicrotask(() => onMessage({ type: "welcome", playerId: "you" }));
    for (const { playerId, x, z } of bots) {
      const color = hueToColor(Math.random());
      onMessage({ type: "player_join", playerId, position: [x, 0, z], color, shape: getRandomShape() });
    }
    setInterval(() => {
      for (const bot of bots) {
        const { playerId, target } = bot;
        movePlayer(bot, target.x - bot.x, target.z - bot.z, 0.6 * UPDATE_SECONDS);
        onMessage({ type: "position_update", playerId, position: [bot.x, 0, bot.z] });
        if (Math.random() < UPDATE_SECONDS / 3) bot.target = getRandomPosition();
        if (Math.random() < UPDATE_SECONDS / 10) onMessage({ type: "shape_update", playerId, shape: getRandomShape() });
      }
    }, UPDATE_SECONDS * 1000);

    const testDisconnection = () => onMessage({ type: "player_leave", playerId: bots.pop()?.playerId });
    Object.assign(globalThis, { testDisconnection });
  }

  /** Discards the message. */
  send() {}
}
