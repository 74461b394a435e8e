// The HUD of every game: notice, player name, room and its link, player count and frame rate.

import { getElement, setText } from "./dom.js";

const FPS_WINDOW_SECONDS = 0.5;
const COPIED_LABEL_MS = 1500;

export class Hud {
  #notice = getElement("notice", HTMLElement);
  #name = getElement("name", HTMLElement);
  #room = getElement("room", HTMLElement);
  #population = getElement("population", HTMLElement);
  #fps = getElement("fps", HTMLElement);
  #frameCount = 0;
  #seconds = 0;

  constructor() {
    const copyButton = getElement("copy-link", HTMLButtonElement);
    const label = copyButton.textContent;
    copyButton.addEventListener("click", async () => {
      const isCopied = await copyText(getRoomLink(this.#room.textContent));
      if (!isCopied) return;
      copyButton.textContent = "Copied";
      setTimeout(() => (copyButton.textContent = label), COPIED_LABEL_MS);
    });
    // Links to the other games keep `?room=`.
    const room = new URL(location.href).searchParams.get("room");
    for (const link of document.querySelectorAll("a")) {
      if (room) link.search = String(new URLSearchParams({ room }));
    }
    // A focused button would take the space bar from the game.
    for (const button of document.querySelectorAll("button")) {
      button.addEventListener("mousedown", (event) => event.preventDefault());
    }
  }

  /** @param {string} notice "" hides it. */
  showNotice(notice) {
    const hasChanged = setText(this.#notice, notice);
    if (hasChanged) this.#notice.hidden = notice === "";
  }

  /**
   * @param {string} room
   * @param {number} population
   */
  showRoom(room, population) {
    setText(this.#room, room);
    setText(this.#population, String(population));
  }

  /**
   * @param {string} name "" until the server assigns one.
   * @param {readonly number[]} color RGB, from 0 to 1.
   */
  showPlayer(name, color) {
    if (!name) return;
    const hasChanged = setText(this.#name, name);
    if (hasChanged) this.#name.style.color = `rgb(${color.map(lightenChannel)})`;
  }

  /** @param {number} seconds Since the last drawn frame. */
  countFrame(seconds) {
    this.#frameCount += 1;
    this.#seconds += seconds;
    if (this.#seconds < FPS_WINDOW_SECONDS) return;
    const rate = this.#frameCount / this.#seconds;
    setText(this.#fps, `${rate.toFixed(rate < 10 ? 1 : 0)} fps`);
    this.#frameCount = this.#seconds = 0;
  }
}

/**
 * Maps a colour channel to 64..255, for contrast with a dark panel.
 * @param {number} channel From 0 to 1.
 */
export function lightenChannel(channel) {
  return Math.round(64 + 191 * channel);
}

/** @param {string} room */
function getRoomLink(room) {
  const link = new URL(location.href);
  link.searchParams.set("room", room);
  // The render scale is specific to this device.
  link.searchParams.delete("scale");
  return link.href;
}

/**
 * Returns whether `text` reached the clipboard. If not, shows it in a prompt.
 * @param {string} text
 */
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Plain HTTP has no `navigator.clipboard`, but can copy a selection.
    const field = document.body.appendChild(document.createElement("input"));
    Object.assign(field, { value: text, readOnly: true }).select();
    const isCopied = document.execCommand("copy");
    field.remove();
    if (!isCopied) prompt("The link to this room", text);
    return isCopied;
  }
}
