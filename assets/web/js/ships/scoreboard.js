// The arena's HUD: the local ship's mass and score, the leaderboard, and the respawn notice.

import { getElement, setText } from "../dom.js";

/** @import { Game } from "./game.js" */
/** @import { Leader } from "./messages.js" */

export class Scoreboard {
  #mass = getElement("mass", HTMLElement);
  #score = getElement("score", HTMLElement);
  #leaderboard = getElement("leaderboard", HTMLElement);
  #respawnNotice = getElement("respawn-notice", HTMLElement);
  /** The inputs from which the leaderboard was last built. @type {{leaders?: Leader[], localId?: string}} */
  #rendered = {};

  /** @param {Game} game */
  update({ localId, localShip, leaders }) {
    setText(this.#mass, localShip?.isFlying ? String(localShip.status.mass) : "-");
    setText(this.#score, String(localShip?.status.score ?? "-"));
    this.#respawnNotice.toggleAttribute("hidden", localShip?.status.kind !== "wreck");
    if (leaders === this.#rendered.leaders && localId === this.#rendered.localId) return;
    this.#rendered = { leaders, localId };
    this.#leaderboard.replaceChildren(...leaders.map((leader) => createRow(leader, leader.id === localId)));
  }
}

/**
 * @param {Leader} leader
 * @param {boolean} isLocal
 */
function createRow({ id, score }, isLocal) {
  const row = document.createElement("li");
  row.classList.toggle("local", isLocal);
  for (const text of [id, String(score)]) row.appendChild(document.createElement("span")).textContent = text;
  return row;
}
