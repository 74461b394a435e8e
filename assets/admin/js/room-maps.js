// A top-down map of each room, with a dot per player. +X is right and +Y is down.

import { getThemeColor, resetCanvas } from "./canvas.js";
import { createElement, getElement, setText } from "./dom.js";
import { formatQuantity, getAxisMaximum } from "./format.js";
import { TRANSPORTS } from "./status.js";

/** @import { Room } from "./status.js" */

/** A map fits the largest extent in this many updates, so it zooms out at once and in with a delay. */
const ZOOM_WINDOW_LENGTH = 60;

/** In CSS pixels, so that the outermost dots are not clipped. */
const PADDING = 5;

/** Above this count, dots are small. */
const MAX_LARGE_DOTS = 100;

export class RoomMaps {
  #parent = getElement("#room-maps", HTMLElement);
  /** @type {Map<string, RoomMap>} */
  #maps = new Map();

  /** @param {Room[]} rooms */
  update(rooms) {
    const previous = this.#maps;
    this.#maps = new Map();
    for (const room of rooms) {
      const key = JSON.stringify([room.game, room.name]);
      this.#maps.set(key, (previous.get(key) ?? new RoomMap()).update(room));
    }
    const figures = [...this.#maps.values()].map(({ figure }) => figure);
    const { children } = this.#parent;
    const isUnchanged =
      figures.length === children.length && figures.every((figure, index) => figure === children[index]);
    if (!isUnchanged) this.#parent.replaceChildren(...figures);
  }

  draw() {
    // All maps have the same size. Measuring each between draws would force a layout per map.
    const size = this.#parent.querySelector("canvas")?.clientWidth ?? 0;
    for (const map of this.#maps.values()) map.draw(size);
  }
}

class RoomMap {
  #canvas = Object.assign(createElement("canvas"), { role: "img", ariaLabel: "Where the players are" });
  #name = createElement("b");
  #detail = createElement("small");
  figure = createElement("figure", [this.#canvas, createElement("figcaption", [this.#name, this.#detail])], "card");
  /** @type {Room["positions"]} */
  #positions = [];
  /** @type {number[]} The largest absolute coordinate in each recent update, in world units. */
  #extents = [];

  /** @param {Room} room */
  update({ game, name, players, positions }) {
    this.#positions = positions;
    const extent = Math.max(1, ...positions.map(([x, y]) => Math.max(Math.abs(x), Math.abs(y))));
    this.#extents = [...this.#extents, extent].slice(-ZOOM_WINDOW_LENGTH);
    setText(this.#name, name);
    setText(this.#detail, `${game} · ${formatQuantity(players, "player")}`);
    this.figure.title = positions.length < players ? `${name}, showing ${positions.length} of its players` : name;
    return this;
  }

  /** @param {number} size In CSS pixels. */
  draw(size) {
    const context = resetCanvas(this.#canvas, size, size);
    if (!context) return;
    const center = Math.round(size / 2);
    const scale = (center - PADDING) / getAxisMaximum(Math.max(...this.#extents));
    const radius = this.#positions.length > MAX_LARGE_DOTS ? 1.5 : 2.75;
    context.fillStyle = getThemeColor("border");
    context.fillRect(0, center, size, 1);
    context.fillRect(center, 0, 1, size);
    // Bots are drawn first, below human players.
    for (const transport of TRANSPORTS.toReversed()) {
      context.fillStyle = getThemeColor(transport);
      context.beginPath();
      for (const [x, y] of this.#positions.filter(([, , playerTransport]) => playerTransport === transport)) {
        context.moveTo(center + scale * x, center + scale * y);
        context.arc(center + scale * x, center + scale * y, radius, 0, 2 * Math.PI);
      }
      context.fill();
    }
  }
}
